-- Extending and releasing a mutex that is held, under either strategy.

-- Makes a lease end `millis` from now.
local function extend_mutex(write, owner, millis)
  local held = live_holder()
  if not held or (held.attempt or held.owner) ~= owner then
    return 0
  end
  call('DEL', record) -- First, because at maxmemory a script may not start with a write that allocates.
  write(true, held.since and decimal(held.since), owner, millis, owner, '')
  return 1
end

local function is_named(held)
  return held.attempt and held.attempt ~= held.owner
end

-- Returns the time before which a lock that is being freed for another process counts as released. A request that is
-- sent again may take or extend a named lock anew under the same attempt, and its caller could not be told of a loss.
local function released_before(held)
  return is_named(held) and math.max(micros, (held.since or 0) + 1) or $WHENEVER$
end

-- Makes a named lock end `millis` from now. It passes to the caller's `attempt`, so that the caller can replay it, and counts
-- as taken now, so that it outranks the one before. Whoever took that goes on remembering it, in case the caller dies.
-- Reply: its new `since`. Then, unless the caller `remembers` the one before, the time that it had left and its attempt.
local function extend_named(write, owner, millis, attempt, remembers)
  local held = live_holder()
  if not held or held.owner ~= owner or not is_named(held) then
    return 0
  end
  local since = held.attempt == attempt and held.since or math.max(micros, (held.since or 0) + 1)
  local earlier = channel_of(held.attempt) ~= channel_of(attempt) and held.attempt or held.earlier
  call('DEL', record) -- First, because at maxmemory a script may not start with a write that allocates.
  write(true, decimal(since), owner, millis, attempt, '')
  if earlier then
    call('HSET', record, 'earlier', earlier)
  end
  return (held.attempt == attempt or held.attempt == remembers) and since or {since, held.left, held.attempt}
end

function ops.holder_of()
  local readable, held = pcall(live_holder)
  if not readable and held ~= 'NOTALOCK' then
    error(held, 0)
  end
  return readable and held and is_named(held) and {1, held.owner} or 0
end

-- Releases by owner, under either strategy. Callers may reuse an id they named themselves, so a withdrawal names
-- its `attempt`, and a repeated release gives its `age` to spare a lock taken after it was first asked for.
local function release_mutex(owner, attempt, age)
  local held = holder()
  if not held or held.owner ~= owner then
    if call('HGET', record, 'owner') == owner then
      call('DEL', record)
    end
    return 0
  elseif held.permits or (attempt and held.attempt ~= attempt) then
    return 0
  elseif age and held.since and held.since > micros - age + (micros % 1000 == 0 and 999 or 0) then -- Some clocks tell only milliseconds.
    return 0
  end
  call('DEL', lock, record)
  if ledger then
    ledger.drop()
  end
  pass_on()
  return held.left > 0 and 1 or 0, held
end

local function release(owner)
  return (release_mutex(owner))
end

for name, strategy in pairs(STRATEGIES) do
  ops[name .. '_extend'] = function(...) return extend_mutex(writers[strategy], ...) end
  ops[name .. '_extend_named'] = function(...) return extend_named(writers[strategy], ...) end
  ops[name .. '_release'] = release
end

function ops.withdraw(owner, attempt)
  return (release_mutex(owner, attempt))
end

-- Releases for a caller that named the owner. The process that took the lock would replay it after a restart, so it is
-- told, unless it is the caller: that one gives the attempt that it `remembers`. In case it does not hear, the reply
-- then has the time that was left and the attempt, for the caller to replay the release. It starts with `released_before`.
function ops.release_named(owner, age, remembers)
  -- A client may send a copy by itself.
  local first_run = once_key and (ledger and ledger.first_run() or not ledger and tonumber(call('GET', once_key)))
  local result, held = release_mutex(owner, nil, age ~= '' and age or first_run and micros - first_run)
  if result == 1 and held.earlier then
    redis.pcall('PUBLISH', channel_of(held.earlier), 'l' .. lock)
  end
  if result == 0 or not held.attempt or held.attempt == remembers then
    return result
  end
  redis.pcall('PUBLISH', channel_of(held.attempt), 'l' .. lock)
  return {released_before(held), held.left, held.attempt}
end
