package io.github.redislock.internal.transport;

import io.github.redislock.internal.transport.primary.PrimaryConnection;
import java.util.List;

/**
 * The grants and renewals that one batch won.
 *
 * @param acks how many replicas had them
 * @param shortfall what to tell callers if that proves too few
 */
record Won(
        PrimaryConnection primary,
        List<Operation> operations,
        List<List<?>> results,
        long answeredAt,
        int acks,
        String shortfall) {}
