// One tooltip for a whole chart: it shows the `data-tip` of whatever the pointer is over.
//
// The same words are always available without a pointer, so the tooltip is hidden from screen readers.

import { type PointerEvent, type ReactElement, type ReactNode, useState } from 'react'

export function Tips({ children }: { children: ReactNode }): ReactElement {
  const [tip, setTip] = useState<{ text: string; x: number; top: number }>()

  function follow({ target, currentTarget, clientX }: PointerEvent<HTMLElement>): void {
    const marked = (target as Element).closest<HTMLElement>('[data-tip]')
    const { left, top, width } = currentTarget.getBoundingClientRect()
    const text = marked?.dataset.tip
    setTip(
      text ? { text, x: (100 * (clientX - left)) / width, top: marked.getBoundingClientRect().top - top } : undefined,
    )
  }

  return (
    <div className="ym-tips" onPointerMove={follow} onPointerLeave={() => setTip(undefined)}>
      {children}
      {tip && (
        <div
          className="ym-tip"
          aria-hidden="true"
          style={{ left: `${tip.x}%`, top: tip.top, translate: `${-tip.x}% -100%` }}
        >
          {tip.text}
        </div>
      )}
    </div>
  )
}
