// Tells the core what the host knows of its providers and of each configured route.

import type { Lifetime } from '../common/lifetime.ts'
import type { Credentials, Models } from '../dsh/index.ts'
import type { Driver } from './driver.ts'
import type { PatchCheck } from './profile.ts'

interface Parts {
  driver: Driver
  /** Absent for a core that only tries out a draft. */
  patchCheck?: PatchCheck
  models: Models
  credentials: Pick<Credentials, 'baseUrl'>
  lifetime: Pick<Lifetime, 'ended'>
}

export class Catalog {
  readonly #parts: Parts
  #reading: Promise<void> | undefined

  constructor(parts: Parts) {
    this.#parts = parts
  }

  invalidate(): void {
    this.#reading = undefined
  }

  /** Resolves once the core has the patch files and the catalog as they now are. */
  async ready(): Promise<void> {
    await this.#parts.patchCheck?.ready()
    for (let awaited: Promise<void> | undefined; !awaited || awaited !== this.#reading; await awaited) {
      this.#reading ??= this.#read()
      awaited = this.#reading
    }
  }

  async #read(): Promise<void> {
    const { driver, models, credentials, lifetime } = this.#parts
    if (lifetime.ended) return
    const listing = models.providers(driver.tell((core) => core.needsModels()) ?? false)
    const routes = driver.tell((core) => core.configuredRoutes()) ?? []
    const catalog = await Promise.all(routes.map((route) => models.facts(route)))
    const providers = (await listing).map((provider) => ({ ...provider, address: credentials.baseUrl(provider.id) }))
    driver.tell((core) => core.learnCatalog(catalog))
    driver.tell((core) => core.learnProviders(providers))
  }
}
