// Reads the chunks of a model's answer, which are passed on as they are.

import type { Failure, Usage } from '../generated/types.ts'
import type { Chunk } from './shapes.ts'

export type { Chunk, Stream } from './shapes.ts'

/** A provider's count may be any number, and the core takes only whole ones whose sums are exact. */
const MOST_TOKENS = 2 ** 32

/** The text, reasoning or tool arguments that a chunk adds. */
export function contentOf(chunk: Chunk): string {
  if (chunk.type === 'tool-call-delta') return chunk.argumentsDelta
  return chunk.type === 'text-delta' || chunk.type === 'reasoning-delta' ? chunk.text : ''
}

/** Whether a chunk shows that there is more to the answer than reasoning, or that it was not meant to end there. */
export function isAnswer(chunk: Chunk): boolean {
  switch (chunk.type) {
    case 'text-delta':
      return chunk.text.trim() !== ''
    case 'block-end':
      return chunk.block?.type === 'text' ? Boolean(chunk.block.text?.trim()) : chunk.block?.type !== 'reasoning'
    case 'finish':
      return chunk.reason.kind !== 'stop'
    default:
      return chunk.type === 'tool-call-delta'
  }
}

/** The tokens that a chunk reports, if it does. */
export function usageOf(chunk: Chunk): Usage | undefined {
  if (chunk.type !== 'usage') return undefined
  const count = (tokens: number | undefined): number => Math.min(Math.max(Math.round(tokens || 0), 0), MOST_TOKENS)
  const inputTokens = count(chunk.usage.inputTokens)
  const cacheReadTokens = count(chunk.usage.cacheReadTokens)
  const cacheWriteTokens = count(chunk.usage.cacheWriteTokens)
  const output = count(chunk.usage.outputTokens)
  // Reasoning that a provider reports apart from the answer shows only in the total.
  const rest = count(chunk.usage.totalTokens) - inputTokens - cacheReadTokens - cacheWriteTokens
  const outputTokens = inputTokens > 0 ? Math.max(output, rest) : output
  return { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }
}

/** How the answer ended, if this is its last chunk. */
export function endOf(chunk: Chunk): { failure?: Failure } | undefined {
  return chunk.type === 'finish' ? chunk.reason : undefined
}

/** The last chunk of an answer that the plugin ends itself. */
export function finish(kind: 'error' | 'aborted', failure: Failure): Chunk {
  return { type: 'finish', reason: { kind, failure } }
}
