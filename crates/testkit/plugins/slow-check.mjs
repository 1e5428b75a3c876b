// Lets a test stop time inside `llm.resolveCallConfig`: `/slow-check hold` makes the next call wait
// until `/slow-check release`.

export const name = 'slow-check'
export const inject = ['commands', 'llm']

export function apply(ctx) {
  const llm = ctx.llm[Symbol.for('cordis.original')]
  const { resolveCallConfig } = llm
  const released = Promise.withResolvers()

  function hold() {
    llm.resolveCallConfig = async function (...args) {
      llm.resolveCallConfig = resolveCallConfig
      process.stderr.write('slow-check: holding\n')
      await released.promise
      return resolveCallConfig.apply(this, args)
    }
  }

  ctx.commands.register({
    name,
    description: 'Holds or releases the next check of a route.',
    handler({ rawInput }) {
      if (rawInput.trim() === 'hold') hold()
      else released.resolve()
      return { kind: 'success', text: 'done' }
    },
  })
}
