// Whether the store is reached, and the slots that each host holds through it.

import type { ReactElement } from 'react'
import type { StoreState, StoreStatus } from '../../generated/types.ts'
import { Icon, type IconName } from '../ui/Icon.tsx'
import { Table } from '../ui/Table.tsx'
import { useWords } from '../words/index.ts'
import { withLabels } from '../words/labels.ts'

const LOOKS: Record<StoreState, { icon: IconName; tone: string }> = {
  idle: { icon: 'clock', tone: 'idle' },
  reached: { icon: 'ok', tone: 'ok' },
  unreachable: { icon: 'error', tone: 'error' },
}

export function Sharing({ store }: { store: StoreStatus }): ReactElement {
  const words = useWords()
  const { address, namespace, state, fault, hosts } = store
  const lines = hosts.flatMap(({ name, own, providers }) => providers.map((slots) => ({ name, own, ...slots })))
  return (
    <>
      <div>
        <div className="ym-state" data-tone={LOOKS[state].tone}>
          <Icon name={LOOKS[state].icon} />
          {words.store.states[state]}
          <span className="ym-hint">{address ? words.store.server(address, namespace) : words.store.home}</span>
        </div>
        {fault && <p className="ym-why">{withLabels(words, fault[words.language])}</p>}
      </div>
      {lines.length > 0 && (
        <Table
          lines={lines}
          keyOf={({ name, provider }) => `${name} ${provider}`}
          caption={words.store.slots}
          columns={{
            [words.store.host]: ({ name, own }) => (
              <>
                {name}
                {own && <small className="ym-badge">{words.store.own}</small>}
              </>
            ),
            [words.provider]: ({ provider }) => provider,
            [words.panel.children]: ({ children }) => children,
            [words.store.mains]: ({ mains }) => mains,
            [words.panel.queued]: ({ waiting }) => waiting,
          }}
        />
      )}
    </>
  )
}
