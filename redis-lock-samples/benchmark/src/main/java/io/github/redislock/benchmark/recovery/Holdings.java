package io.github.redislock.benchmark.recovery;

import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The leases that a fleet holds throughout a case. Closing the fleet ends them. */
final class Holdings {

    static final int A_FEW = 3;

    private static final int AT_ONCE = 1000;

    private final List<LockHandle> handles = new ArrayList<>();

    Holdings(Fleet fleet, int each) {
        List<RedisLock> clients = fleet.clients();
        int total = clients.size() * each;
        for (int first = 0; first < total; first += AT_ONCE) {
            IntStream.range(first, Math.min(first + AT_ONCE, total))
                    .mapToObj(number -> clients.get(number % clients.size())
                            .mutex(Fault.TAG + "held:" + number)
                            .acquireAsync(Fleet.WAIT))
                    .toList()
                    .forEach(wait -> handles.add(wait.join()));
        }
    }

    int size() {
        return handles.size();
    }

    long lost() {
        return handles.stream().filter(handle -> !handle.isHeld()).count();
    }
}
