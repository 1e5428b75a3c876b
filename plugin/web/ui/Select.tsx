// A native drop-down list, in the look of the other boxes.

import type { ReactElement, SelectHTMLAttributes } from 'react'
import { Icon } from './Icon.tsx'

interface Props extends Omit<SelectHTMLAttributes<HTMLSelectElement>, 'onChange'> {
  /** Their names, by value. */
  options: Record<string, string>
  onChange(value: string): void
}

export function Select({ options, onChange, ...select }: Props): ReactElement {
  return (
    <div className="ym-picker">
      <select {...select} className="ym-input" onChange={({ target }) => onChange(target.value)}>
        {Object.entries(options).map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
      <Icon name="chevron" />
    </div>
  )
}
