// Writes that could not be made, kept as files beside the ledger so that they outlive their process.
//
// Every write may be made twice, so any process may replay any file, even while its writer still tries.

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

export class Journal<T> {
  readonly #folder: string
  readonly #suffix: string
  #file: string | undefined

  constructor(ledger: string, kind: string) {
    this.#folder = join(dirname(ledger), 'pending')
    this.#suffix = `.${kind}.json`
  }

  /** Replaces what this process has kept, and says whether that worked. */
  keep(writes: T): boolean {
    // A new name each time, so that whoever has replayed the last file does not delete this one.
    const file = join(this.#folder, crypto.randomUUID() + this.#suffix)
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
      writeFileSync(`${file}.draft`, JSON.stringify(writes), { mode: 0o600 })
      renameSync(`${file}.draft`, file)
    } catch {
      return false
    }
    this.clear()
    this.#file = file
    return true
  }

  clear(): void {
    if (this.#file) rmSync(this.#file, { force: true })
    this.#file = undefined
  }

  /** Offers what other processes have kept to `write`, and deletes each file that it takes. */
  async replay(write: (writes: T) => Promise<boolean>): Promise<void> {
    for (const name of existsSync(this.#folder) ? readdirSync(this.#folder) : []) {
      const file = join(this.#folder, name)
      const writes = name.endsWith(this.#suffix) && file !== this.#file ? read<T>(file) : undefined
      if (writes !== undefined && (await write(writes))) rmSync(file, { force: true })
    }
  }
}

/** Nothing, if another process has taken the file, or a power cut left half of it. */
function read<T>(file: string): T | undefined {
  try {
    return JSON.parse(readFileSync(file, 'utf8'))
  } catch {
    return undefined
  }
}
