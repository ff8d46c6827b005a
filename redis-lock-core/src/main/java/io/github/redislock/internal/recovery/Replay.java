package io.github.redislock.internal.recovery;

import java.util.BitSet;

/**
 * An order to write again what this process holds, and has lately released, in some slots.
 *
 * @param call the roll call that it is for
 * @param until that may have ended by this time, on the process's own clock
 */
public record Replay(long call, BitSet slots, long until) {}
