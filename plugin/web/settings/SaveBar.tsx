// The bar that saves or discards all rows, and says where the save stands.

import { type ReactElement, useState } from 'react'
import { ROWS } from '../../common/messages.ts'
import type { Row } from '../../generated/types.ts'
import { Confirm } from '../ui/Confirm.tsx'
import { useWords, type Words } from '../words/index.ts'
import { type Edit, errorCount } from './editor.ts'
import type { Progress, Settings } from './settings.ts'

interface Props {
  settings: Settings
  progress: Progress
  edits: Record<Row, Edit>
  /** The open tab's. */
  row: Row
}

const titles = (words: Words['settings'], rows: Row[]): string[] => rows.map((row) => words.rows[row].title)

function status(words: Words['settings'], { progress, edits }: Props): { text: string; tone?: 'error' | 'warning' } {
  const touched = ROWS.filter((row) => edits[row].touched)
  const errors = ROWS.reduce((sum, row) => sum + errorCount(edits[row]), 0)
  const warned = ROWS.filter((row) => edits[row].findings.length > 0)
  if (progress.step === 'saving') return { text: words.saving }
  if (progress.step === 'refused' && progress.saved.length > 0 && touched.length > 0)
    return { text: words.partlySaved(titles(words, progress.saved), titles(words, touched)), tone: 'error' }
  if (errors > 0) return { text: words.toMend(errors), tone: 'error' }
  if (touched.length > 0) return { text: words.unsaved }
  if (progress.step !== 'saved') return { text: '' }
  return warned.length > 0 ? { text: words.savedWarned(titles(words, warned)), tone: 'warning' } : { text: words.saved }
}

export function SaveBar(props: Props): ReactElement {
  const { settings, progress, edits, row } = props
  const words = useWords().settings
  const [resetting, setResetting] = useState(false)
  const saving = progress.step === 'saving'
  const { text, tone } = status(words, props)
  return (
    <footer className="ym-save-bar">
      <button
        type="button"
        className="ym-button"
        data-look="primary"
        aria-busy={saving}
        onClick={saving ? undefined : () => settings.save()}
      >
        {words.save}
      </button>
      <button
        type="button"
        className="ym-button"
        aria-disabled={!ROWS.some((row) => edits[row].touched)}
        onClick={() => settings.discard()}
      >
        {words.discard}
      </button>
      <output data-tone={tone}>{text}</output>
      <button
        type="button"
        className="ym-button"
        data-look="quiet"
        disabled={edits[row].access !== 'writable'}
        onClick={() => setResetting(true)}
      >
        {words.reset}
      </button>
      {resetting && (
        <Confirm
          title={words.resetQuestion(words.rows[row].title)}
          detail={words.resetDetail}
          action={words.reset}
          onAnswer={(confirmed) => {
            setResetting(false)
            if (confirmed) void settings.reset(row)
          }}
        />
      )}
      {progress.step === 'asking' && (
        <Confirm
          title={words.comments.question}
          detail={words.comments.detail(titles(words, progress.rows))}
          action={words.comments.action}
          onAnswer={(agreed) => (agreed ? settings.save(true) : settings.progress.set({ step: 'editing' }))}
        />
      )}
    </footer>
  )
}
