// Says that children are waiting for a reset, and lets the owner give that up.

import { type ReactElement, useState } from 'react'
import type { ResetWait as Wait } from '../../generated/types.ts'
import { runCommand } from '../api.ts'
import { Failure } from '../failure.ts'
import { Notice } from '../ui/Notice.tsx'
import { useWords } from '../words/index.ts'

export function ResetWait({ wait, session }: { wait: Wait; session: string }): ReactElement {
  const words = useWords()
  const [failure, setFailure] = useState<Failure>()
  const giveUp = (): void => void runCommand(session, 'give-up').catch((error) => setFailure(Failure.of(error)))
  return (
    <Notice tone="warning">
      {wait.text[words.language]}
      <button type="button" className="ym-button" data-look="small" onClick={giveUp}>
        {words.panel.giveUp}
      </button>
      {failure && words.failure(failure)}
    </Notice>
  )
}
