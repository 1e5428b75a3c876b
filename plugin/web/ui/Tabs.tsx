// A segmented tab list and its panel. Tab enters the list once; the arrow keys move within it.

import { type KeyboardEvent, type ReactElement, type ReactNode, useId } from 'react'

interface Props<Tab> {
  label: string
  tabs: readonly Tab[]
  selected: Tab
  title(tab: Tab): ReactNode
  onSelect(tab: NoInfer<Tab>): void
  children: ReactNode
}

export function Tabs<Tab extends string>({
  label,
  tabs,
  selected,
  title,
  onSelect,
  children,
}: Props<Tab>): ReactElement {
  const id = useId()

  function onKeyDown({ key }: KeyboardEvent): void {
    const index = tabs.indexOf(selected)
    const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[key]
    const tab = target === undefined ? undefined : tabs.at(target % tabs.length)
    if (tab === undefined) return
    onSelect(tab)
    document.getElementById(id + tab)?.focus()
  }

  return (
    <>
      <div role="tablist" className="ym-tabs" aria-label={label} onKeyDown={onKeyDown}>
        {tabs.map((tab) => (
          <button
            key={tab}
            id={id + tab}
            type="button"
            role="tab"
            aria-selected={tab === selected}
            aria-controls={id}
            tabIndex={tab === selected ? 0 : -1}
            onClick={() => onSelect(tab)}
          >
            {title(tab)}
          </button>
        ))}
      </div>
      <div id={id} role="tabpanel" aria-labelledby={id + selected}>
        {children}
      </div>
    </>
  )
}
