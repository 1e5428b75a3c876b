// Says so when a view fails to render. Left to the host, the view would vanish without a word.

import { Component, type ReactElement, type ReactNode } from 'react'
import { messageOf } from '../../common/errors.ts'
import { useWords } from '../words/index.ts'
import { Notice } from './Notice.tsx'

interface State {
  failure?: string
}

export class Boundary extends Component<{ children: ReactNode }, State> {
  override state: State = {}

  static getDerivedStateFromError(error: unknown): State {
    return { failure: messageOf(error) }
  }

  override render(): ReactNode {
    const { failure } = this.state
    if (failure === undefined) return this.props.children
    return <Failure reason={failure} onRetry={() => this.setState({ failure: undefined })} />
  }
}

function Failure({ reason, onRetry }: { reason: string; onRetry(): void }): ReactElement {
  const words = useWords()
  return (
    <Notice tone="error">
      {words.crashed(reason)}
      <button type="button" className="ym-button" data-look="small" onClick={onRetry}>
        {words.retry}
      </button>
    </Notice>
  )
}
