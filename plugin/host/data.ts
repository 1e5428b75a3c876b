// The tables that ship beside the core. The WebAssembly module imports this, and calls it only for a set-up that uses one.

import { readFileSync } from 'node:fs'

export function readTable(name: string): string {
  return readFileSync(new URL(`./${name}.json`, import.meta.url), 'utf8')
}
