// The host's catalog of providers and models.

import { messageOf } from '../common/errors.ts'
import type { InstalledProvider, ModelFacts, Route, Selection } from '../generated/types.ts'
import type { Hooks } from './hooks.ts'
import type { Llm } from './shapes.ts'

const CHANGES = [
  'llm/adapters-updated',
  'llm/models-updated',
  'settings/document-updated',
  'app-boot/config-reload',
] as const

export class Models {
  readonly #llm: Llm
  readonly #hooks: Hooks

  constructor(llm: Llm, hooks: Hooks) {
    this.#llm = llm
    this.#hooks = hooks
  }

  /** Calls back whenever the catalog may have changed. */
  onChange(listener: () => void): void {
    for (const event of CHANGES) this.#hooks.observe(event, listener)
  }

  async facts(route: Route): Promise<ModelFacts> {
    try {
      const info = await this.#llm.resolveModelInfo(route.provider, route.model)
      const { reasoning, context, inputModalities, defaultMaxTokens: maxTokens } = info
      const efforts = reasoning?.efforts.map(({ id }) => id) ?? []
      return {
        route,
        efforts,
        contextWindow: context?.contextWindow,
        maxTokens,
        images: inputModalities?.includes('image'),
      }
    } catch (error) {
      return { route, efforts: [], error: messageOf(error) }
    }
  }

  /** Some providers fetch their models over the network, so those are listed only on request. */
  providers(withModels: boolean): Promise<InstalledProvider[]> {
    const describe = async ({ id }: { id: string }): Promise<InstalledProvider> => {
      const models = withModels ? await this.#llm.listModels(id).catch(() => []) : []
      return { id, models: models.map((model) => model.id) }
    }
    return Promise.all(this.#llm.listProviders().map(describe))
  }

  /** Why the host would not make such a call, if it would not. */
  objection(selection: Selection, maxTokens: number | null, signal: AbortSignal): Promise<string | null> {
    const config = maxTokens === null ? selection : { ...selection, maxTokens }
    return this.#llm.resolveCallConfig(config, signal).then(() => null, messageOf)
  }
}
