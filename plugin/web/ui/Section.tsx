// A titled part of a page.

import { type ReactElement, type ReactNode, useId } from 'react'

export function Section({
  title,
  hint,
  children,
}: {
  title: string
  hint?: string
  children: ReactNode
}): ReactElement {
  const id = useId()
  return (
    <section className="ym-section" aria-labelledby={id}>
      <header>
        <h4 id={id}>{title}</h4>
        {hint && <p className="ym-hint">{hint}</p>}
      </header>
      {children}
    </section>
  )
}
