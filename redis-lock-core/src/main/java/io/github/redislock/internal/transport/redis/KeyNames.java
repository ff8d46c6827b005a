package io.github.redislock.internal.transport.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * Names the Redis keys of a lock. A helper key is the prefix, the byte 0xFF, a hash tag, a letter and the lock's name.
 * UTF-8 never contains 0xFF, so no lock can have a helper's name. The tag is chosen to hash to the lock's slot.
 */
public final class KeyNames {

    /** The keys of a lock, in the order that the script expects. An operation sends them up to the last that it needs. */
    public enum UpTo {
        LOCK(1),
        QUEUE(2),
        RECORD(3),
        FENCE(4),
        SHARES(5),
        WAITS(6),
        RELEASED(7);

        private final int count;

        UpTo(int count) {
            this.count = count;
        }
    }

    /** The keys of one lock, which share a hash slot. */
    public final class SlotKeys {

        private final String name;
        private final byte[] encodedName;
        private final byte[] lock;
        private final int slot;

        private SlotKeys(String name) {
            this.name = name;
            this.encodedName = name.getBytes(UTF_8);
            this.lock = withPrefix(encodedName);
            this.slot = ClusterSlotHashUtil.calculateSlot(lock);
        }

        public String name() {
            return name;
        }

        public int slot() {
            return slot;
        }

        /** Returns how many keys it added. */
        public int appendTo(List<byte[]> keys, UpTo last) {
            keys.add(lock);
            for (int i = 1; i < last.count; i++) {
                char letter = "qrfsdt".charAt(i - 1);
                keys.add(helper(slot, letter, letter == 'f' ? NO_NAME : encodedName));
            }
            return last.count;
        }
    }

    private static final byte HELPER_MARK = (byte) 0xFF;
    private static final byte[] NO_NAME = {};
    private static final byte[][] TAGS = tags();

    /** Enough that a proxy over two or more servers cannot send them all to one by chance. */
    private static final int PROBES = 32;

    private static final List<byte[]> PROBE_TAGS = probeTags();

    private final byte[] prefix;

    public KeyNames(String prefix) {
        this.prefix = prefix.getBytes(UTF_8);
    }

    public SlotKeys of(String key) {
        return new SlotKeys(key);
    }

    public String prefix() {
        return new String(prefix, UTF_8);
    }

    /** Returns the channel on which a process hears of its locks. queue.lua derives the same from an owner id. */
    public String channel(String process) {
        return prefix() + "wake:" + process;
    }

    public byte[] lockKey(String key) {
        return withPrefix(key.getBytes(UTF_8));
    }

    public byte[] recoveryRecord(int slot) {
        return helper(slot, 'c', NO_NAME);
    }

    public byte[] members(int slot) {
        return helper(slot, 'm', NO_NAME);
    }

    public byte[] ledger(int slot) {
        return helper(slot, 'e', NO_NAME);
    }

    public byte[] ledgerIndex(int slot) {
        return helper(slot, 'i', NO_NAME);
    }

    /** Returns a key that lives only for a moment. */
    public byte[] scratch(int slot, String name) {
        return helper(slot, 'x', name.getBytes(UTF_8));
    }

    /** Returns keys that are never written, all over the hash space. The first is the recovery record of slot 0. */
    public Stream<byte[]> probes() {
        return Stream.concat(Stream.of(recoveryRecord(0)), PROBE_TAGS.stream().map(tag -> helper(tag, 'x', NO_NAME)));
    }

    /** Returns the slot of every key, if the prefix has a hash tag. */
    public OptionalInt onlySlot() {
        int slot = ClusterSlotHashUtil.calculateSlot(members(0));
        return slot == ClusterSlotHashUtil.calculateSlot(members(1)) ? OptionalInt.of(slot) : OptionalInt.empty();
    }

    /** Returns the lock name in a Redis key, or nothing for a helper or any other key that no lock could have. */
    public Optional<String> nameIn(byte[] redisKey) {
        if (redisKey.length <= prefix.length || !Arrays.equals(prefix, 0, prefix.length, redisKey, 0, prefix.length)) {
            return Optional.empty();
        }
        byte[] name = Arrays.copyOfRange(redisKey, prefix.length, redisKey.length);
        String text = new String(name, UTF_8);
        return Arrays.equals(text.getBytes(UTF_8), name) ? Optional.of(text) : Optional.empty();
    }

    /** Returns a SCAN pattern for all keys under the prefix, in which the prefix is literal. */
    public String pattern() {
        return prefix().replaceAll("[\\\\*?\\[\\]]", "\\\\$0") + "*";
    }

    private byte[] withPrefix(byte[] name) {
        byte[] key = Arrays.copyOf(prefix, prefix.length + name.length);
        System.arraycopy(name, 0, key, prefix.length, name.length);
        return key;
    }

    private byte[] helper(int slot, char letter, byte[] name) {
        return helper(TAGS[slot], letter, name);
    }

    private byte[] helper(byte[] tag, char letter, byte[] name) {
        byte[] key = Arrays.copyOf(prefix, prefix.length + tag.length + name.length + 2);
        key[prefix.length] = HELPER_MARK;
        System.arraycopy(tag, 0, key, prefix.length + 1, tag.length);
        key[prefix.length + 1 + tag.length] = (byte) letter;
        System.arraycopy(name, 0, key, key.length - name.length, name.length);
        return key;
    }

    /** For each slot, the smallest number in base 36 that hashes to it. Every process must agree on these. */
    private static byte[][] tags() {
        byte[][] tags = new byte[ClusterSlotHashUtil.SLOT_COUNT][];
        for (int number = 0, found = 0; found < tags.length; number++) {
            byte[] tag = ("{" + Integer.toString(number, 36) + "}").getBytes(UTF_8);
            int slot = ClusterSlotHashUtil.calculateSlot(tag);
            if (tags[slot] == null) {
                tags[slot] = tag;
                found++;
            }
        }
        return tags;
    }

    /** Their slots cover the whole range, and every remainder of a power of two. They are long, for weaker hashes. */
    private static List<byte[]> probeTags() {
        Random random = new Random(0);
        List<byte[]> tags = new ArrayList<>();
        while (tags.size() < PROBES - 1) {
            byte[] tag = ("{" + Long.toHexString(random.nextLong()) + "}").getBytes(UTF_8);
            int slot = ClusterSlotHashUtil.calculateSlot(tag);
            if (slot % PROBES == tags.size() + 1
                    && slot / (ClusterSlotHashUtil.SLOT_COUNT / PROBES) == tags.size() + 1) {
                tags.add(tag);
            }
        }
        return tags;
    }
}
