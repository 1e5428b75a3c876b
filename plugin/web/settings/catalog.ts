// The host's providers, models and efforts, as suggestions. Anything else can still be typed.

import { createContext, useContext } from 'react'
import type { Catalog } from '../dsh/catalog.ts'
import type { Suggestion } from '../ui/Combobox.tsx'

export const CatalogContext = createContext<Catalog>([])

export function useSuggestions(
  provider = '',
  model = '',
): Record<'providers' | 'models' | 'efforts', readonly Suggestion[]> {
  const providers = useContext(CatalogContext)
  const models = providers.find(({ id }) => id === provider.trim())?.models ?? []
  return { providers, models, efforts: models.find(({ id }) => id === model.trim())?.efforts ?? [] }
}
