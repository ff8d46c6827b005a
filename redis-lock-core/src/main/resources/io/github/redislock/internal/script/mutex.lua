-- What both strategies share. A take answers its first fencing token or what `busy` does.

-- Each strategy's own way to set the key, as `write(replace, since, owner, millis, attempt, deadline)`. Without
-- `replace` it fails if the key exists.
local TOKEN, TIMESTAMP = 0, 1
local writers = {[TOKEN] = write_token, [TIMESTAMP] = write_timestamp}

local function take_mutex(strategy, owner, millis, entry, stay, tokens, unclaimed, attempt, deadline)
  local write = writers[strategy]
  attempt, deadline = attempt or owner, deadline or ''
  local first = waiting('1', keep_places(entry))[1]
  local behind = first and first ~= entry
  if behind or not write(false, clock(), owner, millis, attempt, deadline) then
    local held = holder()
    local id = held and held.left > 0 and (held.attempt or held.owner or '')
    -- A re-sent request finds its own lock, and one that missed a message finds the last request's. It writes again,
    -- since only a write can be confirmed by replicas.
    if (id and id ~= attempt and (id ~= unclaimed or id == '')) or (behind and not id) then
      if stay == '2' then -- The owner id is the process's name and a number, so the number is all that need be kept.
        call('ZADD', queue, decimal(-2 * owner:match('%d+$') - strategy - 2), '#' .. entry, '-' .. millis, '$' .. entry)
      elseif entry ~= '' then
        call('ZREM', queue, '#' .. entry)
      end
      if id and not behind and not held.permits then
        held.stranger = '?' .. redis.sha1hex(id):sub(1, 8)
      end
      return busy(entry, stay, id and held.left or entry_life(first), id and held)
    end
    write(held ~= nil, clock(), owner, millis, attempt, deadline)
  end
  if first then
    dequeue(entry)
  end
  return tokens == '0' and 1 or reserve_tokens(tokens)
end

-- Gives a key that has just been released to the first waiting process, which saves it a round trip. A process that
-- has died would keep the key for a whole lease, so a message that says nothing first tests that it is listening.
local function pass_on(may_grant)
  local first = may_grant == '1' and waiting('1')[1]
  local offer = first and tonumber(call('ZSCORE', queue, '#' .. first))
  if not offer or (tonumber(redis.pcall('PUBLISH', first:sub(2), 't')) or 0) == 0 then
    return wake()
  end
  local strategy = -offer % 2
  local owner = first:match('^.*wake:(rl1|[^|]*|[^|]*|[^|]*)$') .. '|' .. decimal((-offer - strategy - 2) / 2)
  writers[strategy](false, clock(), owner, decimal(-call('ZSCORE', queue, '$' .. first)), owner, '')
  dequeue(first)
  redis.pcall('PUBLISH', first:sub(2), 'g' .. decimal(reserve_tokens('16')) .. '\n' .. owner .. '\n' .. lock)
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
  write(held ~= nil, decimal(live and held.since or 0), owner, millis, attempt, deadline or '')
  return 1
end

-- Releases by owner, under either strategy. Callers may reuse an id they named themselves, so a withdrawal names
-- its `attempt`, and a release gives its `age` to spare a lock taken after it was first asked for.
local function release_mutex(owner, attempt, age, may_grant)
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
  pass_on(may_grant)
  return (held.left > 0 or merely_forgotten()) and 1 or 0, held.attempt
end

local function release(owner, may_grant)
  return (release_mutex(owner, nil, nil, may_grant))
end

for name, strategy in pairs({token = TOKEN, timestamp = TIMESTAMP}) do
  ops[name .. '_take'] = function(...) return take_mutex(strategy, ...) end
  ops[name .. '_extend'] = function(...) return extend_mutex(writers[strategy], ...) end
  ops[name .. '_release'] = release
end

function ops.withdraw(owner, attempt)
  return (release_mutex(owner, attempt))
end

ops.pass_on = pass_on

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
