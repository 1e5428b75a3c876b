// Tells the core what the host knows of its providers and of each configured route, again after any change.

import type { InstalledProvider, ModelFacts, Route } from '../generated/types.ts'
import { type Llm, messageOf } from './host.ts'
import type { Yard } from './yard.ts'

async function factsOf(llm: Llm, route: Route): Promise<ModelFacts> {
  try {
    const { reasoning, context, inputModalities } = await llm.resolveModelInfo(route.provider, route.model)
    const efforts = reasoning?.efforts.map(({ id }) => id) ?? []
    return { route, efforts, contextWindow: context?.contextWindow, images: inputModalities?.includes('image') }
  } catch (error) {
    return { route, efforts: [], error: messageOf(error) }
  }
}

async function providersOf(llm: Llm, withModels: boolean): Promise<InstalledProvider[]> {
  const describe = async ({ id }: { id: string }): Promise<InstalledProvider> => {
    const models = withModels ? await llm.listModels(id).catch(() => []) : []
    return { id, models: models.map((model) => model.id) }
  }
  return Promise.all(llm.listProviders().map(describe))
}

export class Catalog {
  readonly #yard: Yard
  #reading: Promise<void> | undefined

  constructor(yard: Yard) {
    this.#yard = yard
    for (const event of ['llm/adapters-updated', 'settings/document-updated', 'app-boot/config-reload'] as const) {
      yard.on(event, () => this.invalidate())
    }
  }

  /** It is read when it is next needed: at start-up, providers may not have loaded yet. */
  invalidate(): void {
    this.#reading = undefined
    if (this.#yard.children.any) setImmediate(() => this.ready())
  }

  async ready(): Promise<void> {
    for (let awaited: Promise<void> | undefined; !awaited || awaited !== this.#reading; await awaited) {
      this.#reading ??= this.#read()
      awaited = this.#reading
    }
  }

  async #read(): Promise<void> {
    const { driver, llm, closed } = this.#yard
    if (closed) return
    const listing = providersOf(llm, driver.tell((core) => core.needsModels()) ?? false)
    const routes = driver.tell((core) => core.configuredRoutes()) ?? []
    const catalog = await Promise.all(routes.map((route) => factsOf(llm, route)))
    const providers = await listing
    driver.tell((core) => core.learnCatalog(catalog))
    driver.tell((core) => core.learnProviders(providers))
  }
}
