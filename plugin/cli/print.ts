// Lays an answer out for a terminal, or as JSON.

import type { Block, Cell, Language, Style, Text } from '../generated/types.ts'

/** Characters that take two columns. */
const WIDE = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe4f\uff01-\uff60]/g
/** A ledger or a file may hold anything, and a terminal would obey these. */
const CONTROL = /[^\P{Cc}\n]/gu
const BOLD = 1
const COLOURS: Partial<Record<Style, number>> = { bad: 31, good: 32, warning: 33 }

export interface Look {
  language: Language
  coloured: boolean
}

function widthOf(text: string): number {
  return [...text].length + (text.match(WIDE)?.length ?? 0)
}

function table(rows: Cell[][], { language, coloured }: Look): string[] {
  const wordsOf = (cell: Cell | undefined): string => cell?.text[language].replace(CONTROL, ' ') ?? ''
  const widths = rows[0]?.map((_, column) =>
    rows.reduce((most, row) => Math.max(most, widthOf(wordsOf(row[column]))), 0),
  )
  return rows.map((row, index) => {
    const cells = row.map((cell, column) => {
      const words = wordsOf(cell)
      const padding = ' '.repeat((widths?.[column] ?? 0) - widthOf(words))
      const code = index === 0 ? BOLD : COLOURS[cell.style]
      const shown = coloured && code ? `\x1b[${code}m${words}\x1b[0m` : words
      return cell.style === 'number' ? padding + shown : shown + padding
    })
    return cells.join('  ').trimEnd()
  })
}

export function asText(blocks: Block[], look: Look): string {
  const lines = ({ text, table: rows }: Block): string[] => [
    text[look.language].replace(CONTROL, ' '),
    ...table(rows, look),
  ]
  return blocks.map((block) => lines(block).join('\n')).join('\n\n')
}

function isText(value: unknown): value is Text {
  return typeof value === 'object' && value !== null && 'en' in value && 'zh' in value
}

/** Always in English, so that a script does not depend on the locale. */
export function asJson(data: object): string {
  return JSON.stringify(data, (_key, value) => (isText(value) ? value.en : value), 2)
}
