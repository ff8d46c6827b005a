package io.github.redislock.internal.recovery;

import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.BiConsumer;

/** Sets of hash slots. None is changed once it has been made. A server outside a Cluster has them all. */
public final class Slots {

    public static final BitSet NONE = new BitSet();

    private Slots() {}

    /** Reads ranges such as {@code 0-99,200-200}. */
    public static BitSet parse(String ranges) {
        BitSet slots = new BitSet();
        for (String range : ranges.isEmpty() ? List.<String>of() : List.of(ranges.split(","))) {
            int dash = range.indexOf('-');
            slots.set(Integer.parseInt(range.substring(0, dash)), Integer.parseInt(range.substring(dash + 1)) + 1);
        }
        return slots;
    }

    public static String format(BitSet slots) {
        StringJoiner ranges = new StringJoiner(",");
        for (int first = slots.nextSetBit(0); first >= 0; ) {
            int end = slots.nextClearBit(first);
            ranges.add(first + "-" + (end - 1));
            first = slots.nextSetBit(end);
        }
        return ranges.toString();
    }

    public static BitSet both(BitSet one, BitSet other) {
        return one.equals(other) ? one : combine(one, other, BitSet::and);
    }

    public static BitSet either(BitSet one, BitSet other) {
        if (one.isEmpty()) {
            return other;
        }
        return other.isEmpty() || one.equals(other) ? one : combine(one, other, BitSet::or);
    }

    public static BitSet without(BitSet one, BitSet other) {
        if (!one.intersects(other)) {
            return one;
        }
        return one.equals(other) ? NONE : combine(one, other, BitSet::andNot);
    }

    private static BitSet combine(BitSet one, BitSet other, BiConsumer<BitSet, BitSet> operation) {
        // Not clone, which may trim the original while another thread reads it.
        BitSet result = new BitSet();
        result.or(one);
        operation.accept(result, other);
        return result;
    }
}
