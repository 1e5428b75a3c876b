// The host saves a row by writing its `config` anew, which drops the comments inside. This finds out if there are any.

import { existsSync, readFileSync } from 'node:fs'

const QUOTED = /"(?:[^"\\\n]|\\.)*"|'[^'\n]*'/g

/** It goes by lines, since parsers drop comments too. A wrong yes costs the user only a question. */
export function hasComments(patchPath: string, row: string): boolean {
  if (!existsSync(patchPath)) return false
  const isRow = new RegExp(`\\bid:\\s*['"]?${row}['"]?\\s*($|[,}#])`, 'm')
  const items = readFileSync(patchPath, 'utf8').split(/^(?=- )/m)
  return items.some((item) => {
    // Comments at the margin after the row's last line belong to the next.
    const config = item.replace(/(\r?\n(#.*)?)+$/, '').split(/\bconfig:/)[1] ?? ''
    return isRow.test(item) && /\s#/.test(config.replace(QUOTED, ''))
  })
}
