package io.github.redislock.internal.transport.batch;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The operations that wait to be sent: renewals first, the most urgent leading, then the rest as they came. */
final class OperationQueue {

    private final Queue<Operation> renewals =
            new PriorityQueue<>(Comparator.comparingLong(renewal -> renewal.lapsesAt));
    private final Deque<Operation> others = new ArrayDeque<>();

    void add(Operation operation) {
        (operation.promise == Operation.Promise.RENEWAL ? renewals : others).add(operation);
    }

    /** Returns operations that were taken out to the front, in their order. */
    void putBack(List<Operation> operations) {
        for (int i = operations.size() - 1; i >= 0; i--) {
            if (operations.get(i).promise == Operation.Promise.RENEWAL) {
                renewals.add(operations.get(i));
            } else {
                others.addFirst(operations.get(i));
            }
        }
    }

    boolean isEmpty() {
        return renewals.isEmpty() && others.isEmpty();
    }

    int size() {
        return renewals.size() + others.size();
    }

    Operation first() {
        return (renewals.isEmpty() ? others : renewals).element();
    }

    Operation removeFirst() {
        return (renewals.isEmpty() ? others : renewals).remove();
    }

    List<Operation> remove(Predicate<Operation> which) {
        List<Operation> removed = new ArrayList<>();
        Predicate<Operation> collect = operation -> which.test(operation) && removed.add(operation);
        renewals.removeIf(collect);
        others.removeIf(collect);
        return removed;
    }

    Stream<Operation> stream() {
        return Stream.concat(renewals.stream(), others.stream());
    }
}
