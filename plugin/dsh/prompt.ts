// Measures a request for the core, which never sees its text. The host's messages are frozen, so each is measured once.

import type { Prompt } from '../generated/types.ts'
import type { Message, StreamOptions } from './shapes.ts'

const measures = new WeakMap<object, Prompt>()

function once<T extends object>(part: T, measure: (part: T) => Prompt): Prompt {
  let known = measures.get(part)
  if (!known) {
    known = measure(part)
    measures.set(part, known)
  }
  return known
}

function ofMessage({ content }: Message): Prompt {
  return {
    bytes: content.reduce((sum, block) => sum + Buffer.byteLength(block.text ?? block.arguments ?? ''), 0),
    images: content.filter((block) => block.type === 'image').length,
  }
}

function ofTools(tools: readonly object[]): Prompt {
  return { bytes: Buffer.byteLength(JSON.stringify(tools)), images: 0 }
}

export function measure({ messages, system = '', tools }: StreamOptions): Prompt {
  const prompt = { bytes: Buffer.byteLength(system) + (tools ? once(tools, ofTools).bytes : 0), images: 0 }
  for (const message of messages) {
    const { bytes, images } = once(message, ofMessage)
    prompt.bytes += bytes
    prompt.images += images
  }
  return prompt
}
