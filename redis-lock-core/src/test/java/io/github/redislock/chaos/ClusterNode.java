package io.github.redislock.chaos;

import java.util.BitSet;

/** What a Cluster node says of itself: the slots that it owns, and those that it is importing or migrating. */
record ClusterNode(String id, boolean primary, BitSet slots, BitSet moving) {

    static final int SLOTS = 16_384;

    private static final int FIRST_SLOT_FIELD = 8;

    /** Reads the reply to {@code CLUSTER NODES}. */
    static ClusterNode parse(String nodes) {
        String[] fields = nodes.lines()
                .filter(line -> line.contains("myself"))
                .findFirst()
                .orElseThrow()
                .split(" ", -1);
        ClusterNode node = new ClusterNode(fields[0], fields[2].contains("master"), new BitSet(), new BitSet());
        for (int i = FIRST_SLOT_FIELD; i < fields.length; i++) {
            String[] ends = fields[i].split("-", -1);
            if (ends[0].startsWith("[")) {
                node.moving.set(Integer.parseInt(ends[0].substring(1)));
            } else {
                node.slots.set(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]) + 1);
            }
        }
        return node;
    }
}
