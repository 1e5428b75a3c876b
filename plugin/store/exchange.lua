-- One exchange, atomically. It does what sqlite.ts does.
--
-- KEYS: the version, the leases, this host's last update; then for each topic its values, versions and expiries.
-- ARGV: the exchange as JSON, with each topic replaced by the position of its first key; the channel for changes.

local request = cjson.decode(ARGV[1])
local update = request.update
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local version = tonumber(redis.call('GET', KEYS[1])) or 0
local last = cjson.decode(redis.call('GET', KEYS[3]) or '{"number":0}')

if last.number < request.acknowledged and not (update and update.restores) then
  return {}
end

local function digits(number)
  return string.format('%.17g', number)
end

local function keep(key, ms)
  if redis.call('PTTL', key) < ms then
    redis.call('PEXPIRE', key, digits(ms))
  end
end

local own, leases = nil, {}
local stored = redis.call('HGETALL', KEYS[2])
for index = 1, #stored, 2 do
  local host, at, lease = stored[index], string.match(stored[index + 1], '^(%d+) (.*)$')
  if math.abs(now - at) >= request.leaseMs then
    redis.call('HDEL', KEYS[2], host)
  elseif host == request.host then
    own = lease
  else
    leases[#leases + 1] = { host, lease }
  end
end

if update and update.number > last.number then
  local next_version, changed = math.max(version + 1, now), update.lease ~= own

  local function put(entry, value)
    local values, versions, expiries = KEYS[entry.topic], KEYS[entry.topic + 1], KEYS[entry.topic + 2]
    for _, key in ipairs(redis.call('ZRANGEBYSCORE', expiries, 0, digits(now), 'LIMIT', 0, 4)) do
      redis.call('HDEL', values, key)
      redis.call('ZREM', versions, key)
      redis.call('ZREM', expiries, key)
    end
    redis.call('HSET', values, entry.key, value)
    redis.call('ZADD', versions, digits(next_version), entry.key)
    redis.call('ZADD', expiries, digits(now + entry.keepMs), entry.key)
    for _, key in ipairs({ values, versions, expiries }) do
      keep(key, entry.keepMs)
    end
    changed = true
  end

  local function count(entry)
    return tonumber(redis.call('HGET', KEYS[entry.topic], entry.key)) or 0
  end

  local added, adds = last.acknowledged == request.acknowledged and last.adds or {}, {}
  for _, entry in ipairs(update.floors) do
    put(entry, digits(math.max(count(entry), entry.value)))
  end
  for _, entry in ipairs(update.adds) do
    local name = KEYS[entry.topic] .. '\n' .. entry.key
    put(entry, digits(count(entry) + entry.value - (added[name] or 0)))
    adds[name] = digits(entry.value)
  end
  for _, entry in ipairs(update.puts) do
    put(entry, entry.value)
  end
  last = cjson.encode({ number = update.number, acknowledged = request.acknowledged, adds = adds })
  redis.call('SET', KEYS[3], last, 'PX', digits(update.keepMs))

  if update.lease then
    redis.call('HSET', KEYS[2], request.host, digits(now) .. ' ' .. update.lease)
    keep(KEYS[2], request.leaseMs)
  else
    redis.call('HDEL', KEYS[2], request.host)
  end
  if changed then
    version = next_version
    redis.call('SET', KEYS[1], digits(version))
    redis.call('PUBLISH', ARGV[2], request.host)
  end
end

local entries = {}
for _, cursor in ipairs(request.cursors) do
  for _, key in ipairs(redis.call('ZRANGEBYSCORE', KEYS[cursor.topic + 1], '(' .. digits(cursor.since), '+inf')) do
    entries[#entries + 1] = { cursor.topic, key, redis.call('HGET', KEYS[cursor.topic], key) or '0' }
  end
end
return { now, version, leases, entries }
