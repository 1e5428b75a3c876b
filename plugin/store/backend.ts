// What a place for shared state must do. The meaning of an exchange is documented on its types.

import type { Exchange, Reply } from '../generated/types.ts'

/** How long one exchange may take. */
export const PATIENCE_MS = 2500

export interface Backend {
  /** Throws an error with a `code` if the store cannot be used. */
  exchange(request: Exchange): Promise<Reply>
  close(): void
}

export function coded(code: string, message: string): Error {
  return Object.assign(new Error(message), { code })
}
