-- Taking turns with other lock code. That polls, and has no place in the queue, so it would never get a key that passes
-- straight from one of our callers to the next. Once it has been seen to hold a key, a release leaves a gap whenever
-- it has had less than half of the time since the last. Until then it leaves a short one now and then, to give
-- it that first chance. In a gap, only callers that cannot wait take the key.
-- These members of the queue have minus a time in milliseconds:
--   ?seen  when it last held the key           ?last  that, or our last release
--   ?gap   GAP before the end of the last gap  ?due   that, plus twice the time for which it has held the key since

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

local function in_a_gap(began)
  return began and began <= now and now < began + GAP
end

-- For a release. Returns whether the key is to be left free. Gaps that nobody uses come at doubling intervals.
local function leave_a_gap(is_wanted)
  local seen, began = time_of('?seen'), time_of('?gap')
  if seen and now <= seen + FORGOTTEN_AFTER then
    call('ZADD', queue, decimal(-now), '?last')
    if now >= math.max(time_of('?due'), began + math.max(2 * GAP, began - seen)) then
      began = now
      call('ZADD', queue, decimal(-now), '?gap', decimal(-now), '?due')
    end
  elseif began and (seen or not is_wanted) then
    call('ZREM', queue, '?seen', '?last', '?gap', '?due')
    return false
  elseif is_wanted and (not began or now >= began + GAP + $SHORT_GAP_EVERY$) then
    began = now - GAP + (began and $SHORT_GAP$ or 0) -- The first hand-over only starts the count.
    call('ZADD', queue, decimal(-began), '?gap')
  end
  return in_a_gap(began)
end
