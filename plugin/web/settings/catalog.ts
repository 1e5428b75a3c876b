// The host's providers, models and efforts, as suggestions. Anything else can still be typed.

import { createContext, useContext, useEffect, useState } from 'react'
import type { CatalogProvider, Client } from '../host.ts'
import type { Suggestion } from '../ui/Combobox.tsx'

export const CatalogContext = createContext<readonly CatalogProvider[]>([])

/** Loads the catalog: `undefined` until the host answers, and empty if it cannot. */
export function useHostCatalog(remote: Client['remote']): readonly CatalogProvider[] | undefined {
  const [catalog, setCatalog] = useState<CatalogProvider[]>()
  useEffect(() => {
    remote.session.modelCatalog().then(
      (reply) => setCatalog(reply.ok ? reply.value.groups : []),
      () => setCatalog([]),
    )
  }, [remote])
  return catalog
}

export function useSuggestions(
  provider = '',
  model = '',
): Record<'providers' | 'models' | 'efforts', readonly Suggestion[]> {
  const providers = useContext(CatalogContext)
  const models = providers.find(({ id }) => id === provider)?.models ?? []
  return { providers, models, efforts: models.find(({ id }) => id === model)?.reasoning?.efforts ?? [] }
}
