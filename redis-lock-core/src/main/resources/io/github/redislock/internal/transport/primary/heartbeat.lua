-- The server's half of the roll call. Heartbeat.java explains the arguments, and ServerState.java the reply.
local deadline, expected_id, expected_node, behind, me, named, known_epoch, standing, age, doubt, known_evictions,
  known_version, awaits, answer, complete, refill, token_floor, believed = unpack(ARGV, 1, 18)
local FIRST_NAME = 19


-- A roll call for gained slots starts again after this long, if more have come meanwhile.
local GAINS_WAIT = 2000

local server = id('replication', 'master_replid') .. id('server', 'run_id')
local node, owned = '', named
if expected_node ~= '' then
  local line
  node, line = own_node()
  owned = line and owned_slots(line)
end
if server ~= expected_id or node ~= expected_node then
  return redis.error_reply('REPLACED the connection leads to another server now')
elseif now > tonumber(deadline) then
  return {now}
end

local policy = info('memory', 'maxmemory_policy') or ''
local eviction = (policy == 'noeviction' or info('memory', 'maxmemory') == '0') and NO_EVICTION
  or policy:find('^volatile') and EXPIRING_KEYS or ANY_KEY
-- Where scripts may not read the count, the time stands in, so that it always seems to have risen.
local evictions = eviction == ANY_KEY and (tonumber(info('stats', 'evicted_keys')) or now) or 0

-- The record. `from` is when the grace is counted from, and `at` when the last heartbeat came.
local TEXTS = {'epoch', 'server', 'behind', 'call', 'cause', 'open', 'calling', 'absent', 'copy'}
local NUMBERS = {'recovering', 'began', 'from', 'grace', 'complete', 'full', 'ended', 'version', 'eviction', 'floor', 'at'}
local stored, r = {}, {}
for i, value in ipairs(call('HMGET', record, unpack(TEXTS))) do
  stored[TEXTS[i]], r[TEXTS[i]] = value, value or ''
end
for i, value in ipairs(call('HMGET', record, unpack(NUMBERS))) do
  stored[NUMBERS[i]], r[NUMBERS[i]] = tonumber(value or ''), tonumber(value or '') or 0
end

local function save()
  local changes = {}
  for field, value in pairs(r) do
    if value ~= stored[field] then
      changes[#changes + 1] = field
      changes[#changes + 1] = type(value) == 'number' and decimal(value) or value
    end
  end
  if changes[1] then
    call('HSET', record, unpack(changes))
  end
end

-- Keeps what was left of each period, after the clock was set back.
local function follow_the_clock_back()
  r.began, r.from = r.began + now - r.at, r.from + now - r.at
  for _, name in ipairs(names_between(now + 1)) do
    enrol(name)
  end
end

-- Returns the servers behind a proxy that the record does not know.
local function unknown_servers()
  return (behind:gsub('%x+,', function(one) return r.behind:find(one, 1, true) and '' end))
end

-- Rule 3. Returns why the server may have forgotten locks, or nothing.
local function cause_for_doubt()
  if r.epoch == '' and call('EXISTS', members) == 0 then
    local nothing_evicted = tonumber(known_evictions) >= 0 and (eviction ~= ANY_KEY or evictions == tonumber(known_evictions))
    -- A Cluster node's record may have left with its slot, which looks the same as a flush.
    return doubt == '' and nothing_evicted and node == '' and 'FLUSH'
      or standing ~= 'VETERAN' and known_epoch == '0' and 'FIRST_START'
      or doubt ~= '' and doubt or tonumber(known_evictions) >= 0 and 'EVICTION' or 'EMPTY_SERVER'
  elseif r.epoch ~= '' and (server ~= '' and server ~= r.server or unknown_servers() ~= '') then
    return 'OTHER_SERVER'
  elseif not call('ZSCORE', members, 'e' .. r.epoch)
      or (r.eviction ~= NO_EVICTION and not call('ZSCORE', ledger, '\255' .. r.epoch)) then
    return 'EVICTION'
  elseif eviction > r.eviction then
    return 'POLICY'
  elseif node ~= '' and r.at < now - BELIEF and names_between(HEARD, nil, 1)[1] then
    return 'UNATTENDED' -- A slot may have left and come back meanwhile, or the members have used a record in another.
  end
  return doubt ~= '' and doubt or nil
end

local function begin_roll_call(cause, slots)
  r.grace = r.call ~= '' and r.grace or GRACE
  for _, name in ipairs(names_between(HEARD)) do
    r.grace = math.max(r.grace, grace_of(name))
  end
  r.call, r.cause, r.calling = decimal(time[1] * 1000000 + time[2]), cause, slots
  r.began, r.from, r.complete, r.full = now, now, 0, 0
  call('ZREMRANGEBYSCORE', members, UNANSWERED, ANSWERED)
end

local function end_roll_call()
  r.absent = table.concat(names_between(UNANSWERED, UNANSWERED, 10), '\n')
  r.open, r.calling, r.call, r.recovering = either(r.open, r.calling), '', '', 0
  r.ended, r.version = now, r.version + 1
  call('ZREMRANGEBYSCORE', members, UNANSWERED, ANSWERED)
end

-- What the stored list says may be of any age, so the new one starts empty.
local function begin_recovery(cause)
  local replaced = server ~= '' and r.server ~= '' and server ~= r.server
  begin_roll_call(cause, both(owned, named))
  call('ZREMRANGEBYSCORE', members, 0, '+inf')
  call('ZREM', ledger, '\255' .. r.epoch)
  r.behind = (replaced or #r.behind > 4000) and behind or r.behind .. unknown_servers()
  -- A process that may not read the policy needs more than one that may.
  r.eviction = replaced and eviction or math.max(eviction, r.eviction)
  r.epoch, r.server, r.open, r.recovering, r.version = r.call, server, '', 1, 0
  call('ZADD', members, STAMP, 'e' .. r.epoch)
  if r.eviction ~= NO_EVICTION then
    call('ZADD', ledger, 0, '\255' .. r.epoch)
  end
  if cause == 'FLUSH' or (standing == 'ASSUMES_NEW' and (cause == 'FIRST_START' or cause == 'OTHER_SERVER')) then
    end_roll_call()
  elseif cause == 'FIRST_START' and doubt == '' and eviction ~= ANY_KEY then
    r.from = now - tonumber(age)
  end
end

-- A slot that this server has gained grants nothing until a roll call has covered it. Its other slots go on.
local function follow_the_slots()
  if node ~= '' then
    r.open, r.calling = both(r.open, owned), r.calling ~= '' and both(r.calling, owned) or ''
  end
  local covered = either(r.open, r.calling)
  local wanted = either(covered, both(owned, named))
  if wanted ~= covered and r.recovering == 0 and (r.call == '' or now - r.began > GAINS_WAIT) then
    begin_roll_call('SLOTS', wanted)
  end
end

local function expect(name)
  if not has_left(name) then
    call('ZADD', members, 'NX', UNANSWERED, 'c' .. name)
    r.grace = math.max(r.grace, grace_of(name))
    r.full = name:find('^%d+!') and 1 or r.full
  end
end

-- Rule 4.
local function record_answer()
  expect(me)
  r.from = standing == 'VETERAN' and r.began or r.from
  if answer == r.call then
    -- Nearly all bring the same copy, and to read each would take time by the square of their number.
    local copy = redis.sha1hex(r.call .. table.concat(ARGV, '\n', FIRST_NAME))
    for i = FIRST_NAME, copy ~= r.copy and #ARGV or 0 do
      expect(ARGV[i])
    end
    r.copy = copy
    call('ZADD', members, ANSWERED, 'c' .. me)
    r.complete = math.max(r.complete, tonumber(complete))
  end
end

-- Rule 5.
local function may_end_roll_call()
  return now >= r.from + r.grace or (r.complete == 1 and r.full == 0 and not names_between(UNANSWERED, UNANSWERED, 1)[1])
end

-- Rule 2. Returns how far the others have acknowledged the version that this process awaits.
local function keep_member_list()
  local current, joining = known_epoch == r.epoch, enrol(me)
  local changed = strike_the_silent() or joining
  for i = FIRST_NAME, current and refill == '1' and #ARGV or 0 do
    changed = not call('ZSCORE', members, 'h' .. ARGV[i]) and not has_left(ARGV[i]) and enrol(ARGV[i]) or changed
  end
  r.version = r.version + (changed and 1 or 0)
  if current and not joining then
    call('ZADD', members, ACKNOWLEDGED + known_version, 'a' .. me)
  end
  local seen = current and not joining and awaits ~= '0' and acknowledgement(tonumber(awaits), me) or NOT_YET
  -- Those who missed a roll call are on no list here, but may just have opened a successor that this one has not heard of.
  return (node ~= '' or now < r.ended + BELIEF) and math.min(seen, UNLESS_SILENT) or seen
end

local cause = cause_for_doubt()
-- A recovery must not begin before the authority has switched, since the grace is counted from then.
if has_left(me) or (believed ~= '1' and (cause or r.call == '')) then
  return {now}
elseif now < r.at then
  follow_the_clock_back()
end
if cause then
  begin_recovery(cause)
end
follow_the_slots()
local acknowledged = keep_member_list()
if r.call ~= '' then
  record_answer()
  if may_end_roll_call() then
    end_roll_call()
  end
end
r.floor, r.at = math.max(r.floor, tonumber(token_floor)), now
save()
if r.eviction ~= NO_EVICTION and r.call == '' then
  pcall(sweep_ledgers)
end

local answered = r.call ~= '' and tonumber(call('ZSCORE', members, 'c' .. me)) == ANSWERED
local lone = info('replication', 'connected_slaves') == '0' and info('replication', 'repl_backlog_active') == '0'
local reply = {
  now, r.epoch, r.recovering, r.call ~= '' and r.call or '0', r.cause, r.began, r.from + r.grace, r.ended, r.open, r.calling,
  answered and 1 or 0, r.absent, r.version, acknowledged, r.eviction, evictions, r.floor, lone and 1 or 0
}
-- During a recovery the list only shows who has come so far, which is of no use to anybody.
if r.recovering == 0 and (known_epoch ~= r.epoch or tonumber(known_version) ~= r.version) then
  for _, name in ipairs(names_between(HEARD)) do
    reply[#reply + 1] = name
  end
end
return reply
