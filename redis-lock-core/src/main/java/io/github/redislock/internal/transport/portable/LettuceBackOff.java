package io.github.redislock.internal.transport.portable;

import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.async.RedisAdvancedClusterAsyncCommands;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import java.util.concurrent.CompletableFuture;

/** Sees whether Lettuce is waiting to reconnect, which by default lasts up to as long again as the outage did. */
final class LettuceBackOff {

    private LettuceBackOff() {}

    /** Tells whether a command for this slot would be left in a buffer. */
    @SuppressWarnings("deprecation") // Spring hands out only the commands, and this is the way to their connection.
    static boolean holdsUp(Object commands, int slot) {
        if (commands instanceof RedisAdvancedClusterAsyncCommands<?, ?> cluster) {
            return holdsUp(cluster.getStatefulConnection(), slot);
        }
        return commands instanceof RedisAsyncCommands<?, ?> single
                && !single.getStatefulConnection().isOpen();
    }

    private static boolean holdsUp(StatefulRedisClusterConnection<?, ?> cluster, int slot) {
        RedisClusterNode owner = cluster.getPartitions().getPartitionBySlot(slot);
        if (owner == null) {
            return false;
        }
        CompletableFuture<? extends StatefulRedisConnection<?, ?>> node = cluster.getConnectionAsync(
                owner.getUri().getHost(), owner.getUri().getPort());
        return node.thenApply(connection -> !connection.isOpen())
                .exceptionally(failure -> false)
                .getNow(false);
    }
}
