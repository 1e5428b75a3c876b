// Loads the core. V8 compiles each of its functions at the first call, so nothing is called before it is needed.

import { readFileSync } from 'node:fs'
import * as binding from '../generated/core.js'
import type { Tool } from '../generated/types.ts'

// It is validated on another thread while the host loads its other plugins. The binding's own `init` would load `fetch`.
const module = await WebAssembly.compile(readFileSync(new URL('./core.wasm', import.meta.url)))

export function newCore(): binding.Core {
  binding.initSync({ module })
  const core = new binding.Core(Math.floor(Math.random() * 2 ** 32))
  core.setUtcOffset(-new Date().getTimezoneOffset())
  return core
}

/** The allowlisted tool that a main agent has under a row. */
export function mainTool(json: string): Tool | null {
  binding.initSync({ module })
  return binding.mainTool(json)
}
