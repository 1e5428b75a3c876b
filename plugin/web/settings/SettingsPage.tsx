// The settings page: a tab for each row, and one bar that saves or discards them all.

import { type FocusEvent, type ReactElement, useEffect, useRef, useState } from 'react'
import { ROWS } from '../../common/messages.ts'
import type { Row } from '../../generated/types.ts'
import { useCell } from '../cell.ts'
import type { Catalog } from '../dsh/catalog.ts'
import { Icon } from '../ui/Icon.tsx'
import { Notice } from '../ui/Notice.tsx'
import { Tabs } from '../ui/Tabs.tsx'
import { useWords } from '../words/index.ts'
import { CatalogContext } from './catalog.ts'
import { type Edit, type Editor, errorCount, inConflict } from './editor.ts'
import { LimitsForm } from './LimitsForm.tsx'
import { PoolForm } from './PoolForm.tsx'
import { PricesContext } from './PricesInForce.tsx'
import { Refused } from './paging.tsx'
import { RoutedForm } from './RoutedForm.tsx'
import { SaveBar } from './SaveBar.tsx'
import type { Settings } from './settings.ts'

const FORMS = { 'subagent-default-model': PoolForm, 'routed-subagent': RoutedForm, yardmaster: LimitsForm }

/** The browser takes what lies behind the sticky bar to be in view, so the keyboard's focus is scrolled clear of it. */
function keepClear({ target }: FocusEvent<HTMLElement>): void {
  if (!target.matches(':active, .ym-save-bar *')) target.scrollIntoView({ block: 'nearest' })
}

function showFirstError(page: HTMLElement | null): void {
  page
    ?.querySelector<HTMLElement>(
      '[role=alert], :is(input, select)[aria-invalid=true], .ym-problems:has([data-tone=error])',
    )
    ?.focus()
  page?.querySelector('[role=alert], .ym-problems [data-tone=error]')?.scrollIntoView({ block: 'nearest' })
}

export function SettingsPage({
  settings,
  readCatalog,
}: {
  settings: Settings
  readCatalog(): Promise<Catalog>
}): ReactElement {
  const { settings: words, failure: tell } = useWords()
  const { editors } = settings
  const page = useRef<HTMLDivElement>(null)
  const [catalog, setCatalog] = useState<Catalog>()
  const [row, setRow] = useState<Row>('subagent-default-model')
  const progress = useCell(settings.progress)
  const prices = useCell(settings.prices)
  const failure = useCell(settings.failure)
  const edits: Record<Row, Edit> = {
    'subagent-default-model': useCell(editors['subagent-default-model'].state),
    'routed-subagent': useCell(editors['routed-subagent'].state),
    yardmaster: useCell(editors.yardmaster.state),
  }
  const [seen, setSeen] = useState(progress)
  if (seen !== progress) {
    setSeen(progress)
    if (progress.step === 'refused') setRow(progress.row ?? row)
  }

  useEffect(() => settings.open(), [settings])
  useEffect(() => void readCatalog().then(setCatalog), [readCatalog])
  useEffect(() => {
    if (progress.step === 'refused') showFirstError(page.current)
  }, [progress])

  if (progress.step === 'opening') return <p className="ym-hint">{words.loading}</p>
  const title = (row: Row): ReactElement => (
    <>
      {words.rows[row].title}
      <Mark edit={edits[row]} />
    </>
  )
  return (
    <div ref={page} className="ym-settings" onFocusCapture={keepClear}>
      <Tabs label={words.title} tabs={ROWS} selected={row} onSelect={setRow} title={title}>
        <p className="ym-lead">{words.rows[row].about}</p>
        {failure && <Notice tone="error">{tell(failure)}</Notice>}
        {catalog?.length === 0 && <Notice tone="warning">{words.emptyCatalog}</Notice>}
        <CatalogContext.Provider value={catalog ?? []}>
          <Refused.Provider value={progress.step === 'refused'}>
            <PricesContext.Provider value={prices}>
              <RowForm editor={editors[row]} edit={edits[row]} />
            </PricesContext.Provider>
          </Refused.Provider>
        </CatalogContext.Provider>
      </Tabs>
      <SaveBar settings={settings} progress={progress} edits={edits} row={row} />
    </div>
  )
}

/** Tells, on its tab, that a row needs attention. */
function Mark({ edit }: { edit: Edit }): ReactElement | null {
  const words = useWords().settings
  const errors = errorCount(edit)
  if (errors === 0 && edit.touched) return <span className="ym-dot" role="img" aria-label={words.unsaved} />
  if (edit.findings.length === 0) return null
  const tone = errors > 0 ? 'error' : 'warning'
  return (
    <span data-tone={tone} role="img" aria-label={errors > 0 ? words.toMend(errors) : words.warned}>
      <Icon name={tone} />
    </span>
  )
}

function RowForm({ editor, edit }: { editor: Editor; edit: Edit }): ReactElement {
  const { settings: words, failure: tell } = useWords()
  const Form = FORMS[editor.row]
  if (edit.access === 'loading') return <p className="ym-hint">{words.loading}</p>
  if (edit.access === 'unsupported') return <Notice tone="warning">{words.unsupported}</Notice>
  if (edit.access === 'disabled') return <Notice tone="warning">{words.disabled(editor.row)}</Notice>
  return (
    <>
      {edit.access !== 'writable' && <Notice tone="warning">{words[edit.access]}</Notice>}
      {inConflict(edit) ? (
        <Conflict editor={editor} edit={edit} />
      ) : (
        edit.failure && <Notice tone="error">{tell(edit.failure)}</Notice>
      )}
      <fieldset className="ym-form" disabled={edit.access !== 'writable'}>
        <Form at={editor.cursor()} />
      </fieldset>
    </>
  )
}

function Conflict({ editor, edit }: { editor: Editor; edit: Edit }): ReactElement {
  const words = useWords().settings.conflict
  return (
    <Notice tone="error">
      {words.message}
      <details>
        <summary>{words.show}</summary>
        <pre>{JSON.stringify(edit.stored, null, 2)}</pre>
      </details>
      <div className="ym-buttons">
        <button type="button" className="ym-button" onClick={() => editor.keepDraft()}>
          {words.keepMine}
        </button>
        <button type="button" className="ym-button" onClick={() => editor.discard()}>
          {words.takeTheirs}
        </button>
      </div>
    </Notice>
  )
}
