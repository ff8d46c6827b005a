-- Rule 4 of the roll call: writing again what a process holds, and what it has lately released. The server may be in
-- any older state, so a replay overrides what this library wrote. It never touches what other code wrote.

-- The roll call that is being replayed for, which is named by its time. A replayed lease has that as its `since`.
local roll_call

local replays = {}

local function id_of(held)
  return held.sharer or held.attempt or held.owner or ''
end

local function is_named(held)
  return held.attempt and held.attempt ~= held.owner
end

-- If the ledger was evicted, the side record may have been too. The key alone would then pass for other code's.
local function is_ours(held, owner)
  return id_of(held):find('^rl1|') or (ledger and call('PTTL', lock) >= 0 and call('EXISTS', record) == 0
    and (held.owner == owner or (#held.owner == 13 and tonumber(held.owner))))
end

-- A lease is in a session, so nobody else can have the key. A lock that needs no session, and so gives the time
-- `since` when it was taken, may have been released by another process: the later wins, but never against a lease.
local function gives_way(held, owner, since)
  return is_ours(held, owner)
    and (since == '' or not held.since or (held.since ~= tonumber(roll_call) and held.since <= tonumber(since)))
end

local function clear()
  call('DEL', lock, record, shares)
  if ledger then
    ledger.drop()
  end
end

local function replay_mutex(strategy, owner, millis, since, attempt, deadline)
  local held = live_holder()
  if call('ZSCORE', released, attempt) then
    return 0
  elseif held and not held.permits and id_of(held) == attempt then
    millis = decimal(math.max(tonumber(millis), held.left - 1))
  elseif held and not gives_way(held, owner, since) then
    return 0
  end
  clear()
  writers[strategy](false, since ~= '' and since or roll_call, owner, millis, attempt, deadline)
  return 1
end

for name, strategy in pairs(STRATEGIES) do
  replays[name] = function(...) return replay_mutex(strategy, ...) end
end

-- It is put beside any shares of its kind, even if that makes too many: some may be old, and those only hold others up.
function replays.share(owner, millis, since, permits, taken)
  local held = live_holder()
  local beside = held and is_same_kind(held, permits)
  if held and not beside and not gives_way(held, owner, since) then
    return 0
  elseif not beside then
    clear()
  end
  local ends = math.max(now + millis, tonumber(call('ZSCORE', shares, share(owner, permits, 1))) or 0)
  set_shares(owner, permits, taken, decimal(ends))
  cover_shares((smallest_size(beside and held or nil, permits)))
  if since == '' or not (beside and held.since) then
    call('HSET', record, 'since', since ~= '' and since or roll_call)
  end
  return 1
end

-- Frees whatever one process had on this key, given the start of its owner ids. What it still holds is replayed next.
function replays.release(process)
  local held = live_holder()
  if held and held.permits then
    for _, member in ipairs(call('ZRANGE', shares, '0', '-1')) do
      if member:sub(1, #process) == process then
        local ends = call('ZSCORE', shares, member)
        call('ZREM', shares, member)
        if ledger then
          ledger.copy_share(member, member:match('/(%d+)[+%d]*$') or '0', ends, nil)
        end
      end
    end
    cover_shares(held.permits)
  elseif held and id_of(held):sub(1, #process) == process then
    clear()
  end
  return 1
end

-- Frees a named lock that another process took. That one may not have heard, so its own replay is barred as well.
function replays.release_named(attempt)
  local held = live_holder()
  call('ZREM', released, attempt) -- First, because at maxmemory a script may not start with a write that allocates.
  call('ZADD', released, decimal(now), attempt)
  call('PEXPIRE', released, '60000')
  if held and is_named(held) and held.attempt == attempt then
    clear()
  end
  return 1
end

-- Does nothing once the roll call has ended. Behind a proxy its record is out of reach, and the deadline must do.
function ops.replay(recovery_record, named_call, name, ...)
  if recovery_record ~= '' and roll_call ~= named_call and call('HGET', recovery_record, 'call') ~= named_call then
    error('ENDED', 0)
  end
  roll_call = named_call
  return replays[name](...)
end
