// Providers often repeat the key that they refused. It is masked in a child's failure before the host, which passes
// the failure on to the parent and the session's log, has seen it.

import { type Calls, type Credentials, endOf, type Stream } from '../dsh/index.ts'
import { maskSecrets } from '../generated/core.js'
import type { Configuration } from './configuration.ts'

interface Parts {
  calls: Calls
  credentials: Pick<Credentials, 'secrets'>
  configuration: Pick<Configuration, 'active'>
}

/** The host's calls, with the keys masked in children's failures. */
export function maskingKeys({ calls, credentials, configuration }: Parts): Calls {
  async function* masked(stream: Stream, provider: string): Stream {
    for await (const chunk of stream) {
      const failure = endOf(chunk)?.failure
      if (chunk.type !== 'finish' || !failure) {
        yield chunk
        continue
      }
      // A store of credentials that cannot be read gave the provider no key to repeat.
      const secrets = await credentials.secrets(provider).catch(() => [])
      const message = maskSecrets(failure.message, secrets)
      yield { ...chunk, reason: { ...chunk.reason, failure: { ...failure, message } } }
    }
  }

  return {
    intercept: (answer) =>
      calls.intercept((call) => {
        if (!call.agent?.isChild || !configuration.active) return answer(call)
        const { provider } = call.selection
        return answer({
          ...call,
          pass: () => masked(call.pass(), provider),
          resend: (signal) => masked(call.resend(signal), provider),
        })
      }),
  }
}
