// Fetches what is left of a provider's plan when the core asks for it. The core says where, and reads the answer.

import { setTimeout as sleep } from 'node:timers/promises'
import type { Lifetime } from '../common/lifetime.ts'
import type { Credentials } from '../dsh/index.ts'
import type { UsageAnswer, UsageRequest } from '../generated/types.ts'
import type { Driver } from './driver.ts'

interface Parts {
  driver: Driver
  credentials: Credentials
  lifetime: Lifetime
}

/** An error's own words are dropped, since they may quote the key. */
async function fetchUsage(url: string, key: string, request: UsageRequest, ended: AbortSignal): Promise<UsageAnswer> {
  const timeout = AbortSignal.timeout(request.timeoutMs)
  try {
    const response = await fetch(url, {
      headers: { authorization: request.keyPrefix + key, accept: 'application/json', 'user-agent': 'dsh-yardmaster' },
      redirect: 'manual',
      signal: AbortSignal.any([timeout, ended]),
    })
    const chunks: Uint8Array[] = []
    let bytes = 0
    for await (const chunk of response.body ?? []) {
      bytes += chunk.length
      if (bytes > request.maxBytes) return { kind: 'tooLarge' }
      chunks.push(chunk)
    }
    return { kind: 'replied', url, status: response.status, body: new TextDecoder().decode(Buffer.concat(chunks)) }
  } catch {
    return { kind: timeout.aborted ? 'timedOut' : 'unreachable' }
  }
}

export class UsageReader {
  readonly #parts: Parts
  readonly #ended = new AbortController()
  /** Readings that a delegation waits for. */
  readonly #awaited = new Set<Promise<void>>()

  constructor(parts: Parts) {
    this.#parts = parts
    parts.lifetime.defer(() => this.#ended.abort())
    parts.driver.on('readUsage', ({ provider, waitMs }) => {
      const awaited = Promise.race([this.#read(provider), sleep(waitMs, undefined, { ref: false })])
      this.#awaited.add(awaited)
      awaited.then(() => this.#awaited.delete(awaited))
    })
  }

  /** Resolves once a child that is about to start need wait for no reading. */
  async ready(): Promise<void> {
    this.#parts.driver.tell((core) => core.expectWork())
    await Promise.all(this.#awaited)
  }

  async #read(provider: string): Promise<void> {
    const answers = await this.#ask(provider).catch((): UsageAnswer[] => [{ kind: 'noKey' }])
    this.#parts.driver.tell((core) => core.usageRead(provider, answers))
  }

  async #ask(provider: string): Promise<UsageAnswer[]> {
    const { driver, credentials } = this.#parts
    const [baseUrl, key] = [credentials.baseUrl(provider), await credentials.key(provider)]
    const request = driver.tell((core) => core.usageRequest(provider, baseUrl))
    if (!request) return [{ kind: 'noAddress' }]
    if (!key) return [{ kind: 'noKey' }]
    return Promise.all(request.urls.map((url) => fetchUsage(url, key, request, this.#ended.signal)))
  }
}
