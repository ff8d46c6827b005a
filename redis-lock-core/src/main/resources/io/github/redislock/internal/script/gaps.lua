-- Taking turns with other lock code. That polls, and has no place in the queue, so it would never get a key that passes
-- straight from one of our callers to the next. Once it has been seen to hold a key, a release leaves a gap whenever
-- it has had less than half of the time since the last. In a gap, only callers that cannot wait take the key.
-- These members of the queue have minus a time in milliseconds:
--   ?seen  when it last held the key           ?last  that, or our last release
--   ?gap   when the last gap began             ?due   that, plus twice the time for which it has held the key since

local GAP, LONGEST_TURN, FORGOTTEN_AFTER = 100, 4000, 10000

-- So often a waiter looks whether a gap is being used.
local LOOK_IN_A_GAP = 5

local function time_of(member)
  local score = call('ZSCORE', queue, member)
  return score and -score
end

local function saw_other_code()
  local held_for = math.max(0, now - (time_of('?last') or now))
  local due = math.min((time_of('?due') or now) + 2 * held_for, now + LONGEST_TURN)
  call('ZADD', queue, decimal(-now), '?seen', decimal(-now), '?last', decimal(-due), '?due')
  call('ZADD', queue, 'NX', decimal(GAP - now), '?gap')
end

local function in_a_gap()
  local began = time_of('?gap')
  return began and began <= now and now < began + GAP
end

-- For a release. Returns whether the key is to be left free. Gaps that nobody uses come at doubling intervals.
local function leave_a_gap()
  local seen = time_of('?seen')
  if not seen then
    return false
  elseif now > seen + FORGOTTEN_AFTER then
    call('ZREM', queue, '?seen', '?last', '?gap', '?due')
    return false
  end
  call('ZADD', queue, decimal(-now), '?last')
  local began = time_of('?gap')
  if now >= math.max(time_of('?due'), began + math.max(2 * GAP, began - seen)) then
    call('ZADD', queue, decimal(-now), '?gap', decimal(-now), '?due')
  end
  return in_a_gap()
end
