// Why a request to the host came to nothing.

import { messageOf } from '../common/errors.ts'

/** How long the host may take over one request. */
const PATIENCE_MS = 20_000

/** The host said no, could not be reached, or took too long, in which case it may have done the work all the same. */
export type FailureKind = 'refused' | 'unreachable' | 'silent'

export class Failure extends Error {
  constructor(
    readonly kind: FailureKind,
    reason = '',
  ) {
    super(reason)
  }

  /** Only an answer is a refusal, so whatever else was thrown means that none came. */
  static of(error: unknown): Failure {
    return error instanceof Failure ? error : new Failure('unreachable', messageOf(error))
  }
}

/** Rejects with a `Failure` if the request does, or takes too long. */
export function inTime<T>(request: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Failure('silent')), PATIENCE_MS)
    request.then(resolve, (error) => reject(Failure.of(error))).finally(() => clearTimeout(timer))
  })
}
