package io.github.redislock.internal.recovery;

import java.util.BitSet;
import java.util.stream.IntStream;

/** The simulated servers have at most eight slots, and keep a set of them in an int. */
final class Masks {

    private static final BitSet[] SETS = IntStream.range(0, 256)
            .mapToObj(mask -> BitSet.valueOf(new long[] {mask}))
            .toArray(BitSet[]::new);

    private Masks() {}

    static BitSet slots(int mask) {
        return SETS[mask];
    }

    static int of(BitSet slots) {
        int mask = 0;
        for (int slot = slots.nextSetBit(0); slot >= 0; slot = slots.nextSetBit(slot + 1)) {
            mask |= 1 << slot;
        }
        return mask;
    }

    static boolean has(int mask, int slot) {
        return (mask >> slot & 1) != 0;
    }

    /** Returns the lowest of the slots that end in the most zero bits. */
    static int home(int mask) {
        for (int slot : new int[] {0, 4, 2, 6, 1, 3, 5, 7}) {
            if (has(mask, slot)) {
                return slot;
            }
        }
        throw new IllegalArgumentException("no slots");
    }
}
