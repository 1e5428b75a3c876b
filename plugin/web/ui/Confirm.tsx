// A modal question before something is erased. The browser's `dialog` traps the focus, and returns it on closing.

import { type ReactElement, useEffect, useId, useRef } from 'react'
import { useWords } from '../words/index.ts'

interface Props {
  title: string
  detail: string
  action: string
  onAnswer(confirmed: boolean): void
}

export function Confirm({ title, detail, action, onAnswer }: Props): ReactElement {
  const id = useId()
  const dialog = useRef<HTMLDialogElement>(null)
  useEffect(() => dialog.current?.showModal(), [])
  return (
    <dialog
      ref={dialog}
      className="ym-dialog"
      aria-labelledby={id}
      onClose={({ currentTarget }) => onAnswer(currentTarget.returnValue === 'yes')}
    >
      <h4 id={id}>{title}</h4>
      <p>{detail}</p>
      <form method="dialog">
        <button type="submit" className="ym-button">
          {useWords().cancel}
        </button>
        <button type="submit" className="ym-button" data-look="danger" value="yes">
          {action}
        </button>
      </form>
    </dialog>
  )
}
