-- Rule 4 of the roll call: writing again what a process holds, and what it has lately released. The server may be in
-- any older state, so a replay overrides what this library wrote earlier. It never touches what other code wrote.
-- Each lock comes with the time `since` at which it was taken. For a lease, that is its fencing token.

-- The roll call that is being replayed for.
local roll_call

local replays = {}

local function id_of(held)
  return held.sharer or held.attempt or held.owner or ''
end

-- If the ledger was evicted, the side record may have been too. The key alone would then pass for other code's.
local function is_ours(held, owner)
  return id_of(held):find('^rl1|') or (ledger and call('PTTL', lock) >= 0 and call('EXISTS', record) == 0
    and (held.owner == owner or (#held.owner == 13 and tonumber(held.owner))))
end

-- Two processes replay one key only if one has not heard that its lock was released for it, so the later wins. A time
-- that is still to come is from a clock that has been set back, and counts for nothing against a replayed lease.
local function gives_way(held, owner, since, leased)
  return is_ours(held, owner) and (held.since or 0) <= tonumber(since)
    and (leased == '1' or tonumber(since) <= micros or call('HGET', record, 'call') ~= roll_call)
end

local function mark(leased)
  if leased == '1' then
    call('HSET', record, 'call', roll_call)
  end
  return 1
end

local function clear()
  call('DEL', lock, record, shares)
  if ledger then
    ledger.drop()
  end
end

local function replay_mutex(strategy, owner, millis, since, leased, attempt, deadline)
  if ledger or call('EXISTS', lock, shares, released) > 0 then
    local held = live_holder()
    if tonumber(since) < (tonumber(call('ZSCORE', released, attempt)) or 0) then
      return 0
    elseif held and not held.permits and id_of(held) == attempt then
      millis = decimal(math.max(tonumber(millis), held.left - 1))
    elseif held and not gives_way(held, owner, since, leased) then
      return held.owner == owner and is_named(held) and 1 or 0 -- A later extension, perhaps unanswered, keeps it.
    end
    clear()
  else
    call('DEL', record) -- First, because at maxmemory a script may not start with a write that allocates.
  end
  writers[strategy](false, since, owner, millis, attempt, deadline)
  return mark(leased)
end

for name, strategy in pairs(STRATEGIES) do
  replays[name] = function(...) return replay_mutex(strategy, ...) end
end

-- It is put beside any shares of its kind, even if that makes too many: some may be old, and those only hold others up.
function replays.share(owner, millis, since, leased, permits, taken)
  local held = live_holder()
  local beside = held and is_same_kind(held, permits) and held or nil
  -- A downgrade may find the mutex that it came from.
  if call('ZSCORE', released, owner)
      or (held and not beside and id_of(held) ~= owner and not gives_way(held, owner, since, leased)) then
    return 0
  elseif not beside then
    clear()
  end
  local ends = math.max(now + millis, tonumber(call('ZSCORE', shares, share(owner, permits, 1))) or 0)
  set_shares(owner, permits, taken, decimal(ends))
  cover_shares((smallest_size(beside, permits)))
  call('HSET', record, 'since', decimal(math.max(tonumber(since), beside and beside.since or 0)))
  return mark(leased)
end

local function free_where(matches)
  local held = live_holder()
  if held and held.permits then
    for _, member in ipairs(call('ZRANGE', shares, '0', '-1')) do
      local owner, permits = member:match('^(.*)/(%d+)[+%d]*$')
      if matches(owner or member) then
        local ends = call('ZSCORE', shares, member)
        call('ZREM', shares, member)
        if ledger then
          ledger.copy_share(member, permits or '0', ends, nil)
        end
      end
    end
    cover_shares(held.permits)
  elseif held and matches(id_of(held), held.since) then
    clear()
  end
  return 1
end

-- Frees whatever one process had on this key, given the start of its owner ids, but for the ids on the lines of
-- `still_held`. To free those even for a moment would let in somebody who has not heard of the recovery.
function replays.release(process, still_held)
  local kept = {}
  for id in still_held:gmatch('[^\n]+') do
    kept[id] = true
  end
  return free_where(function(id) return id:sub(1, #process) == process and not kept[id] end)
end

-- Frees a lock that another process took. That one may not have heard, so its own replay is barred as well.
-- Of a named lock it frees only what was taken `before`, since the request for that lock may have been sent again.
function replays.release_for_another(freed, before)
  local barred = decimal(math.max(tonumber(before), tonumber(call('ZSCORE', released, freed)) or 0))
  call('ZREM', released, freed) -- First, because at maxmemory a script may not start with a write that allocates.
  call('ZADD', released, barred, freed)
  call('PEXPIRE', released, '60000')
  return free_where(function(id, since) return id == freed and (since or 0) < tonumber(before) end)
end

-- Does nothing once the roll call has ended. Behind a proxy its record is out of reach, and the deadline must do.
function ops.replay(recovery_record, named_call, name, ...)
  if recovery_record ~= '' and roll_call ~= named_call and call('HGET', recovery_record, 'call') ~= named_call then
    error('ENDED', 0)
  end
  roll_call = named_call
  return replays[name](...)
end
