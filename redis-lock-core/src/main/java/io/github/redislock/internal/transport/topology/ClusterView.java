package io.github.redislock.internal.transport.topology;

import io.github.redislock.internal.transport.redis.Address;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * One node's answer to CLUSTER NODES.
 *
 * @param leaving the slots that this node is migrating to others
 */
record ClusterView(String informant, long epoch, long progress, List<Node> nodes, BitSet leaving)
        implements DiscoveredTopology.View {

    /**
     * A member of the Cluster.
     *
     * @param addresses its announced host name, if it has one, since a TLS certificate names that; then its IP address
     */
    record Node(String id, List<Address> addresses, boolean failing, BitSet slots) {

        Address address() {
            return addresses.get(addresses.size() - 1);
        }

        /**
         * Returns the lowest of its slots that end in the most zero bits. Resharding moves slots in order, so the lowest
         * or the highest would change with every one of them. This changes about a dozen times at most.
         */
        int roundestSlot(BitSet except) {
            for (int step = ClusterSlotHashUtil.SLOT_COUNT; step > 0; step /= 2) {
                for (int slot = 0; slot < ClusterSlotHashUtil.SLOT_COUNT; slot += step) {
                    if (slots.get(slot) && !except.get(slot)) {
                        return slot;
                    }
                }
            }
            return slots.nextSetBit(0);
        }
    }

    private static final Pattern LEAVING = Pattern.compile("\\[(\\d+)->");

    /** Each line is: id, ip:port@bus[,hostname], flags, primary, two times, epoch, link state, then slot ranges. */
    static ClusterView parse(String text, Address asked) {
        List<Node> nodes = new ArrayList<>();
        String informant = asked.toString();
        long epoch = 0;
        long progress = 0;
        BitSet leaving = new BitSet();
        for (String line : text.lines().filter(line -> !line.isBlank()).toList()) {
            List<String> fields = List.of(line.strip().split(" "));
            List<String> flags = List.of(fields.get(2).split(","));
            if (flags.contains("noaddr") || flags.contains("handshake")) {
                continue;
            }
            BitSet slots = slots(fields.subList(8, fields.size()));
            fields.stream()
                    .map(LEAVING::matcher)
                    .filter(Matcher::lookingAt)
                    .forEach(mark -> leaving.set(Integer.parseInt(mark.group(1))));
            informant = flags.contains("myself") ? fields.get(0) : informant;
            long nodeEpoch = Long.parseLong(fields.get(6));
            epoch = slots.isEmpty() ? epoch : Math.max(epoch, nodeEpoch);
            // A slot only ever passes to an owner with a higher epoch.
            progress += slots.cardinality() * (nodeEpoch + 1);
            boolean failing = flags.contains("fail") || flags.contains("fail?");
            nodes.add(new Node(fields.get(0), addresses(fields.get(1), asked), failing, slots));
        }
        nodes.sort(Comparator.comparing(Node::id)); // Each node has an order of its own, which would pass for a change.
        return new ClusterView(informant, epoch, progress, nodes, leaving);
    }

    /** Returns the slots of each primary that is not failing, by its id. */
    Map<String, BitSet> healthyOwners() {
        return primaries().stream().filter(node -> !node.failing()).collect(Collectors.toMap(Node::id, Node::slots));
    }

    List<Node> primaries() {
        return nodes.stream().filter(node -> !node.slots().isEmpty()).toList();
    }

    private static List<Address> addresses(String field, Address asked) {
        List<String> parts = List.of(field.split(",", -1));
        String socket = parts.get(0).split("@", -1)[0];
        int colon = socket.lastIndexOf(':');
        int port = Integer.parseInt(socket.substring(colon + 1));
        // A node that has met no other does not know its own address.
        Address plain = colon == 0 ? asked : new Address(socket.substring(0, colon), port);
        boolean named = parts.size() > 1 && !parts.get(1).isEmpty();
        return named ? List.of(new Address(parts.get(1), port), plain) : List.of(plain);
    }

    private static BitSet slots(List<String> ranges) {
        BitSet slots = new BitSet();
        for (String range : ranges) {
            if (!range.startsWith("[")) { // A slot that is being moved is also listed with its owner.
                int dash = range.indexOf('-');
                int last = Integer.parseInt(range.substring(dash + 1));
                slots.set(dash < 0 ? last : Integer.parseInt(range.substring(0, dash)), last + 1);
            }
        }
        return slots;
    }
}
