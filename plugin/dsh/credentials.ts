// A provider's address and keys. They are looked up for each use, since the owner may change them at any time.

import type { Context } from '@deepseek-ai/cordis'
import { service } from './context.ts'
import type { ConfigurableProvider } from './shapes.ts'

/** Headers that may carry a credential. */
const SECRET_HEADER = /auth|key|token|secret|cookie/i

export interface Credentials {
  /** The base URL that the provider's requests go to, if the host says. */
  baseUrl(provider: string): string | undefined
  /** The API key that they carry, if the provider has one by name. */
  key(provider: string): Promise<string | undefined>
  /** Every secret that they may carry: the key, a stored sign-in, and any in its own headers. */
  secrets(provider: string): Promise<string[]>
}

interface Connection {
  apiKeyEnv?: string
  baseURL?: string
  headers?: Record<string, string>
}

/** A field of a row's configuration, in which any value may be live. */
function fieldOf(config: unknown, key: string): unknown {
  const live = (value: unknown): unknown => {
    const get = (value as { get?: unknown } | undefined)?.get
    return typeof get === 'function' ? get.call(value) : value
  }
  return live((live(config) as Record<string, unknown> | undefined)?.[key])
}

export function credentialsOf(root: Context): Credentials {
  function describe(provider: string): Connection & Partial<ConfigurableProvider> {
    const listed = service(root, 'llm')
      .listConfigurableProviders?.()
      .find((entry) => entry.provider === provider)
    if (!listed) return {}
    const row = [...(service(root, 'loader')?.entries() ?? [])].find(({ options }) => options.id === listed.settingsNs)
    const config = listed.settingsPath.reduce(fieldOf, row?.fiber?.config)
    const fields = ['apiKeyEnv', 'baseURL', 'headers'].map((key) => [key, fieldOf(config, key)])
    return { ...listed, ...(Object.fromEntries(fields) as Connection) }
  }

  async function keys(provider: string): Promise<string[]> {
    const { apiKeyEnv, nativeAuth } = describe(provider)
    const store = service(root, 'credentials')
    const resolve = async (name: string): Promise<string | undefined> =>
      store ? (await store.resolve(name))?.value : process.env[name]
    const values = await Promise.all((apiKeyEnv ? [apiKeyEnv] : (nativeAuth?.env ?? [])).map(resolve))
    return values.filter((value): value is string => Boolean(value))
  }

  async function signIn(provider: string): Promise<unknown[]> {
    // The host throws for an id that cannot name a record, and such a provider has none.
    const reading = async () => service(root, 'credentials')?.readRecord?.(`llm-pi-ai/${provider}`)
    const record = await reading().catch(() => undefined)
    return [record?.key, record?.payload?.access, record?.payload?.refresh]
  }

  return {
    baseUrl(provider) {
      const { baseURL, baseURLEnv, defaultBaseURL } = describe(provider)
      // DeepSeek's own adapter lists neither its variable nor its default.
      const [variable, usual] =
        provider === 'deepseek-official'
          ? ['DEEPSEEK_BASE_URL', 'https://api.deepseek.com/anthropic']
          : [baseURLEnv, defaultBaseURL]
      return baseURL ?? (variable && process.env[variable]) ?? usual
    },
    key: async (provider) => (await keys(provider))[0],
    async secrets(provider) {
      const headers = Object.entries(describe(provider).headers ?? {}).filter(([name]) => SECRET_HEADER.test(name))
      const inHeaders = headers.map(([, value]) => value.replace(/^(bearer|basic) /i, ''))
      const all = [...(await keys(provider)), ...(await signIn(provider)), ...inHeaders]
      return all.filter((secret) => typeof secret === 'string')
    },
  }
}
