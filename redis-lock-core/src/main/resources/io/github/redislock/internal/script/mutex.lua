-- What both strategies share. A take answers its first fencing token or what `busy` does.

-- `write(replace, since, ...)` is the strategy's own way to set the key; without `replace` it fails if the key exists.
local function take_mutex(write, attempt, entry, stay, tokens, ...)
  local first = waiting('1', keep_places(entry))[1]
  local behind = first and first ~= entry
  if behind or not write(false, micros, ...) then
    local held = holder()
    local live = held and held.left > 0
    -- A re-sent request finds its own lock. It writes again, since only a write can be confirmed by replicas.
    if live and (held.attempt or held.owner) ~= attempt then
      return busy(entry, stay, held.left, held)
    elseif behind and not live then
      return busy(entry, stay, entry_life(first))
    end
    write(held ~= nil, micros, ...)
  end
  if first then
    dequeue(entry)
  end
  return tokens == '0' and 1 or reserve_tokens(tokens)
end

-- Makes a lease end `millis` from now, and puts it back if the server has forgotten it.
local function extend_mutex(write, owner, millis, attempt, deadline)
  attempt = attempt or owner
  local held = holder()
  local live = held and held.left > 0
  if live and (held.attempt or held.owner) ~= attempt then
    return 0
  elseif not live and not (merely_forgotten() and call('HGET', record, 'released') ~= owner) then
    return 0
  end
  call('DEL', record) -- First, because at maxmemory a script may not start with a write that allocates.
  write(held ~= nil, live and held.since or 0, owner, millis, attempt, deadline or '')
  return 1
end

-- Releases by owner, under either strategy. Callers may reuse an id they named themselves, so a withdrawal names
-- its `attempt`, and a release gives its `age` to spare a lock taken after it was first asked for.
local function release_mutex(owner, attempt, age)
  local held = holder()
  if not held or held.owner ~= owner then
    if call('HGET', record, 'owner') == owner then
      call('DEL', record)
    end
    return not (held and held.left > 0) and merely_forgotten() and 1 or 0
  elseif held.permits or (attempt and held.attempt ~= attempt) then
    return 0
  elseif age and held.since and held.since > micros - age then
    return 0
  end
  call('DEL', lock, record)
  if ledger then
    ledger.drop()
  end
  wake()
  return (held.left > 0 or merely_forgotten()) and 1 or 0, held.attempt
end

function ops.release(owner, attempt)
  return (release_mutex(owner, attempt))
end

-- Releases for a caller that named the owner. The process that took the lock would put it back after a restart, so
-- it is told, unless it is the caller: that one gives the attempt that it `remembers`.
function ops.release_named(owner, age, remembers, channel_prefix)
  local released, attempt = release_mutex(owner, nil, age)
  if attempt and attempt ~= remembers then
    redis.pcall('PUBLISH', channel_prefix .. attempt:match('^(.*)|'), 'l' .. lock)
  end
  if unconfirmed_for and call('EXISTS', lock) == 0 then
    vouch('60000', 'released', owner) -- For a taker that is about to put it back.
  end
  return (attempt or remembers ~= '' or not unconfirmed_for) and released or 0
end
