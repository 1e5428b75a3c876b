// The settings page: a tab for each row, and one bar that saves or discards them all.

import { type ReactElement, useEffect, useRef, useState, useSyncExternalStore } from 'react'
import type { Row } from '../../generated/types.ts'
import type { Client } from '../host.ts'
import { Confirm } from '../ui/Confirm.tsx'
import { Icon } from '../ui/Icon.tsx'
import { Notice } from '../ui/Notice.tsx'
import { Tabs } from '../ui/Tabs.tsx'
import { useWords } from '../words/index.ts'
import { CatalogContext, useHostCatalog } from './catalog.ts'
import { type Edit, type Editor, errorCount, inConflict } from './editor.ts'
import { LimitsForm } from './LimitsForm.tsx'
import { PoolForm } from './PoolForm.tsx'
import { Refused } from './paging.tsx'
import { RoutedForm } from './RoutedForm.tsx'

const FORMS = { 'subagent-default-model': PoolForm, 'routed-subagent': RoutedForm, yardmaster: LimitsForm }
export const ROWS = Object.keys(FORMS) as Row[]

type Progress = 'editing' | 'saving' | 'saved' | 'refused'

const useEdit = (editor: Editor): Edit => useSyncExternalStore(editor.subscribe, editor.getSnapshot)

export function SettingsPage({
  editors,
  remote,
}: {
  editors: Record<Row, Editor>
  remote: Client['remote']
}): ReactElement {
  const words = useWords().settings
  const catalog = useHostCatalog(remote)
  const page = useRef<HTMLDivElement>(null)
  const [row, setRow] = useState<Row>('subagent-default-model')
  const [progress, setProgress] = useState<Progress>('editing')
  const [resetting, setResetting] = useState(false)
  const edits: Record<Row, Edit> = {
    'subagent-default-model': useEdit(editors['subagent-default-model']),
    'routed-subagent': useEdit(editors['routed-subagent']),
    yardmaster: useEdit(editors.yardmaster),
  }
  const touched = ROWS.filter((row) => edits[row].touched)
  const errors = ROWS.reduce((sum, row) => sum + errorCount(edits[row]), 0)

  useEffect(() => {
    if (progress !== 'refused') return
    page.current
      ?.querySelector<HTMLElement>('[role=alert], :is(input, select)[aria-invalid=true], .ym-problems')
      ?.focus()
  }, [progress])

  /** Nothing is written until every edited row has passed. */
  async function save(): Promise<void> {
    setProgress('saving')
    const rows = touched.length > 0 ? touched : [row]
    const passed = await Promise.all(rows.map((row) => editors[row].prepare()))
    let refused = rows.find((_, index) => !passed[index])
    for (const row of rows) if (!refused && !(await editors[row].save())) refused = row
    setRow(refused ?? row)
    setProgress(refused ? 'refused' : 'saved')
  }

  function discard(): void {
    for (const row of touched) editors[row].discard()
    setProgress('editing')
  }

  async function reset(confirmed: boolean): Promise<void> {
    setResetting(false)
    if (confirmed) setProgress((await editors[row].reset()) ? 'saved' : 'refused')
  }

  function status(): string {
    if (progress === 'saving') return words.saving
    if (errors > 0) return words.toMend(errors)
    if (touched.length > 0) return words.unsaved
    return progress === 'saved' ? words.saved : ''
  }

  const title = (row: Row): ReactElement => (
    <>
      {words.rows[row].title}
      <Mark edit={edits[row]} />
    </>
  )
  return (
    <div ref={page} className="ym-settings">
      <Tabs label={words.title} tabs={ROWS} selected={row} onSelect={setRow} title={title}>
        <p className="ym-lead">{words.rows[row].about}</p>
        {catalog?.length === 0 && <Notice tone="warning">{words.emptyCatalog}</Notice>}
        <CatalogContext.Provider value={catalog ?? []}>
          <Refused.Provider value={progress === 'refused'}>
            <RowForm editor={editors[row]} edit={edits[row]} />
          </Refused.Provider>
        </CatalogContext.Provider>
      </Tabs>
      <footer className="ym-save-bar">
        <button
          type="button"
          className="ym-button"
          data-look="primary"
          aria-busy={progress === 'saving'}
          onClick={progress === 'saving' ? undefined : save}
        >
          {words.save}
        </button>
        <button type="button" className="ym-button" aria-disabled={touched.length === 0} onClick={discard}>
          {words.discard}
        </button>
        <output data-tone={errors > 0 ? 'error' : undefined}>{status()}</output>
        <button
          type="button"
          className="ym-button"
          data-look="quiet"
          disabled={edits[row].access !== 'writable'}
          onClick={() => setResetting(true)}
        >
          {words.reset}
        </button>
      </footer>
      {resetting && (
        <Confirm
          title={words.resetQuestion(words.rows[row].title)}
          detail={words.resetDetail}
          action={words.reset}
          onAnswer={reset}
        />
      )}
    </div>
  )
}

/** Tells, on its tab, that a row needs attention. */
function Mark({ edit }: { edit: Edit }): ReactElement | null {
  const words = useWords().settings
  const errors = errorCount(edit)
  if (errors === 0) return edit.touched ? <span className="ym-dot" role="img" aria-label={words.unsaved} /> : null
  return (
    <span data-tone="error" role="img" aria-label={words.toMend(errors)}>
      <Icon name="error" />
    </span>
  )
}

function RowForm({ editor, edit }: { editor: Editor; edit: Edit }): ReactElement {
  const words = useWords().settings
  const Form = FORMS[editor.row]
  if (edit.access === 'loading') return <p className="ym-hint">{words.loading}</p>
  if (edit.access === 'disabled') return <Notice tone="warning">{words.disabled(editor.row)}</Notice>
  return (
    <>
      {edit.access === 'readOnly' && <Notice tone="warning">{words.readOnly}</Notice>}
      {inConflict(edit) ? (
        <Conflict editor={editor} edit={edit} />
      ) : (
        edit.failure && <Notice tone="error">{words.failed(edit.failure)}</Notice>
      )}
      <fieldset className="ym-form" disabled={edit.access === 'readOnly'}>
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
