// A test's hands inside the host. Each line of standard input is `[id, operation, arguments]`, and
// is answered on standard output with `probe: <id> {"value": …}` or `probe: <id> {"error": …}`.

import { createHook } from 'node:async_hooks'
import { readdirSync, readlinkSync, renameSync, writeFileSync } from 'node:fs'
import { Session } from 'node:inspector/promises'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import { getCallSites } from 'node:util'
import { getHeapSnapshot } from 'node:v8'
import { Worker } from 'node:worker_threads'
import { createUserMessage } from '@deepseek-ai/dsh-llm'

/** The kinds of node in a heap snapshot that are a program's data, unlike code, which the runtime makes as it likes. */
const DATA = /^(object|array|closure|.*string)$/

export const name = 'probe'
export const inject = ['agents', 'commands', 'profileContext', 'sessionQuery', 'settings', 'subagents']

export function apply(ctx) {
  const operations = operationsOn(ctx)
  createInterface(process.stdin).on('line', async (line) => {
    const [id, operation, args] = JSON.parse(line)
    const answer = await Promise.try(() => operations[operation](args)).then(
      (value) => ({ value }),
      (error) => ({ error: String(error?.message ?? error) }),
    )
    process.stdout.write(`probe: ${id} ${JSON.stringify(answer)}\n`)
  })
  // The probe must not be what keeps a host alive.
  process.stdin.unref()
}

/** Nothing if another thread has just closed it. */
function pathOfDescriptor(descriptor) {
  try {
    return [readlinkSync(`/proc/self/fd/${descriptor}`)]
  } catch {
    return []
  }
}

function startStore(script, path, env) {
  const { port1, port2: port } = new MessageChannel()
  const workerData = { path, retention: {}, port, closed: new Int32Array(new SharedArrayBuffer(4)) }
  new Worker(script, { workerData, transferList: [port], env, execArgv: ['--no-warnings'] }).unref()
  const calls = []
  let news = 0
  port1.on('message', ({ id, result, event }) => (event === 'changed' ? news++ : calls[id]?.(result ?? null))).unref()
  return (name, argument) =>
    name === 'news'
      ? news
      : new Promise((resolve) => port1.postMessage({ id: calls.push(resolve) - 1, name, argument }))
}

function isOutsideNodeAndProbe({ scriptName }) {
  return !scriptName.startsWith('node:') && !scriptName.endsWith('/probe.mjs')
}

/** The nodes of a heap snapshot, the root first, each with its strong edges and the script that defines it. */
function graphOf({ snapshot: { meta }, nodes, edges, locations, strings }) {
  function* records(values, fields) {
    for (let at = 0; at < values.length; at += fields.length) {
      yield Object.fromEntries(fields.map((field, offset) => [field, values[at + offset]]))
    }
  }
  const graph = Array.from(records(nodes, meta.node_fields), (node) => ({
    type: meta.node_types[0][node.type],
    name: strings[node.name],
    bytes: node.self_size,
    degree: node.edge_count,
    holds: [],
  }))
  const nodeAt = (index) => graph[index / meta.node_fields.length]
  const links = records(edges, meta.edge_fields)
  for (const node of graph) {
    for (let left = node.degree; left > 0; left--) {
      const { type, to_node } = links.next().value
      if (meta.edge_types[0][type] !== 'weak') node.holds.push(nodeAt(to_node))
    }
  }
  for (const { object_index, script_id } of records(locations, meta.location_fields)) {
    nodeAt(object_index).script = script_id
  }
  return graph
}

/** The data that cannot be reached except through the plugin's functions, their scopes and its classes' instances. */
function heldByPlugin(snapshot) {
  const graph = graphOf(snapshot)
  const { script } = graph.find(({ type, name }) => type === 'closure' && name === 'watchRequests')
  const own = graph.filter((node) => node.script === script)
  const scopes = own.flatMap(({ holds }) => holds.filter(({ name }) => name.startsWith('system / Context')))
  const reachable = (avoided) => {
    const reached = new Set([graph[0]])
    for (const { holds } of reached) for (const node of holds) if (!avoided.has(node)) reached.add(node)
    return reached.values().reduce((sum, { type, bytes }) => sum + (DATA.test(type) ? bytes : 0), 0)
  }
  return reachable(new Set()) - reachable(new Set([...own, ...scopes]))
}

function operationsOn(ctx) {
  const isChild = (agent) => agent.session.header.origin === 'subagent'
  const main = () => ctx.agents.list().find((agent) => !isChild(agent))
  const never = new AbortController().signal
  const next = (event) => new Promise((resolve) => ctx.once(event, resolve))
  const service = ctx.subagents[Symbol.for('cordis.original')]

  const asked = new Set()
  ctx.on('agent/assistant-stream', ({ agent }) => {
    if (isChild(agent)) asked.add(agent.id)
  })

  const ended = new Set()
  ctx.on('subagent/end', ({ id }) => void ended.add(id))

  const timers = new Map()
  let database
  const stores = new Map()

  return {
    /** The main agent's session id. */
    session: () => main().id,

    /** Whether a step's route is fixed before it begins, as it is from 0.2.2. */
    fixesSteps: () => main().model !== undefined,

    /** The ids of the children that are alive. */
    children: () =>
      ctx.agents
        .list()
        .filter(isChild)
        .map((agent) => agent.id),

    /** A session's log, whether or not its agent is alive. */
    async events(id) {
      const observation = await ctx.sessionQuery.observeSession(id)
      try {
        return [...observation.events]
      } finally {
        observation[Symbol.dispose]()
      }
    },

    /** Runs a slash command in the main session. */
    command: async (line) => (await ctx.commands.execute(main(), line, [], never))?.result,

    /** Saves a row as the settings page does. */
    save: ({ row, config }) => ctx.settings.replace(row, config),

    /** Edits the profile's patch by hand, and waits until the host has reloaded it. */
    async edit(yaml) {
      const reloaded = next('app-boot/config-reload')
      const { patchPath } = ctx.profileContext
      writeFileSync(`${patchPath}.draft`, yaml)
      renameSync(`${patchPath}.draft`, patchPath)
      await reloaded
    },

    /** Waits until this many children have begun a model call, whether or not it was sent. */
    async asking(count) {
      while (asked.size < count) await next('agent/assistant-stream')
    },

    /** Waits until a child has ended, by when its parent has been sent word. */
    async ended(id) {
      while (!ended.has(id)) await next('subagent/end')
    },

    /** Waits until no child of the main agent is running. */
    async settle() {
      while (await ctx.subagents.waitForChildren(main()));
    },

    /** Stops an agent's turn as the user's stop button does, and waits until it has stopped. */
    async interrupt(id) {
      const agent = ctx.agents.get(id)
      agent?.cancel({ kind: 'user' })
      await agent?.whenIdle()
    },

    /** Stops the main agent's turn and gives it a new one. */
    preempt(text) {
      main().cancel({ kind: 'user' })
      main().followup(createUserMessage({ content: [{ type: 'text', text }], source: { kind: 'user' } }))
    },

    /** Wraps `startActivation` as another plugin would. */
    wrap() {
      const inner = service.startActivation
      service.startActivation = function (spec) {
        process.stderr.write(`wrapper saw ${spec.label}\n`)
        return inner.call(this, spec)
      }
    },

    /** What plugins have attached to the host. */
    footprint: () => ({
      wrapped: service.startActivation !== Object.getPrototypeOf(service).startActivation,
      commands: ctx.commands.list(main()).map((command) => command.name),
      listeners: Object.entries(ctx.events._hooks)
        .filter(([, hooks]) => hooks.length > 0)
        .map(([event, hooks]) => `${event}: ${hooks.length}`)
        .sort(),
      atExit: process.listenerCount('exit'),
      timers: [...timers].filter(([timer]) => !timer._destroyed).map(([, origin]) => origin),
      files: readdirSync('/proc/self/fd')
        .flatMap(pathOfDescriptor)
        .filter((path) => path.includes('/yardmaster/')),
    }),

    /** Has the footprint list the timers that the plugin sets from now on, for as long as they are pending. */
    watchTimers() {
      const init = (_id, type, _trigger, timer) => {
        const caller = type === 'Timeout' && getCallSites(12).find(isOutsideNodeAndProbe)
        if (caller?.scriptName?.includes('/dsh-yardmaster/dist/')) timers.set(timer, caller.functionName)
      }
      createHook({ init }).enable()
    },

    /** Makes the next call into WebAssembly unwind as a trap does, from a built-in that it calls to read the time. */
    trap() {
      const { isSafeInteger } = Number
      Number.isSafeInteger = (value) => {
        if (!new Error().stack.includes('wasm://')) return isSafeInteger(value)
        Number.isSafeInteger = isSafeInteger
        throw new WebAssembly.RuntimeError('unreachable')
      }
    },

    /** Sets the clock ahead by so many milliseconds, or back. */
    skewClock(ms) {
      const { now } = Date
      Date.now = () => now() + ms
    },

    /** Runs one statement on a SQLite file. The connection stays open only while it has a transaction. */
    sql({ path, statement }) {
      database ??= new (process.getBuiltinModule('node:sqlite').DatabaseSync)(path, { timeout: 60_000 })
      try {
        return database.prepare(statement).all().map(Object.values)
      } finally {
        if (!database.isTransaction) database = void database.close()
      }
    },

    /** Calls a thread of the packed store, which starts at its first call. `news` counts the changes it was told of. */
    store({ thread, script, path, env, name, argument }) {
      if (!stores.has(thread)) stores.set(thread, startStore(script, path, env))
      return stores.get(thread)(name, argument)
    },

    /** Starts a child as another plugin would, and waits for its result. */
    async delegate({ prompt, label, backend = 'spawn', agentOptions }) {
      const parent = main()
      const request = { parent, prompt: [{ type: 'text', text: prompt }], ...(agentOptions && { agentOptions }) }
      const spec = { provider: backend, label, delivery: 'caller', signal: never }
      const run = await ctx.subagents.startActivation({ ...spec, ...(ctx.subagents.namesOf ? request : { request }) })
      try {
        return { id: run.childId, ...(await run.result) }
      } finally {
        await run.dispose()
      }
    },

    /** Imports and starts the given modules, each with its configuration. Times those two stages, and the idle second after. */
    async load(rows) {
      const timed = async (stage) => {
        const [began, cpu] = [performance.now(), process.threadCpuUsage()]
        await stage()
        await setImmediate()
        const { user, system } = process.threadCpuUsage(cpu)
        return { elapsed: performance.now() - began, mainThread: (user + system) / 1000 }
      }
      const modules = () => Promise.all(rows.map(([name]) => import(name)))
      const start = async () => Promise.all((await modules()).map((module, nth) => ctx.plugin(module, rows[nth][1])))
      return [await timed(modules), await timed(start), await timed(() => sleep(1000))]
    },

    /** Bytes of the heap that only the plugin keeps alive. */
    heap: async () => heldByPlugin(await json(getHeapSnapshot())),

    /** Bytes of the core's WebAssembly memory, or 0 before it has any. Finding it collects all garbage. */
    async core() {
      const session = new Session()
      session.connect()
      const { result: prototype } = await session.post('Runtime.evaluate', {
        expression: 'WebAssembly.Instance.prototype',
      })
      const { objects } = await session.post('Runtime.queryObjects', { prototypeObjectId: prototype.objectId })
      const { result: core } = await session.post('Runtime.callFunctionOn', {
        objectId: objects.objectId,
        functionDeclaration:
          'function () { return this.find((it) => it.exports.core_new)?.exports.memory.buffer.byteLength ?? 0 }',
      })
      session.disconnect()
      return core.value
    },
  }
}
