package io.github.redislock.internal.script;

import io.github.redislock.internal.transport.redis.KeyNames.UpTo;
import lombok.RequiredArgsConstructor;

/** How a mutex is stored: the script functions that take, extend and release it. */
@RequiredArgsConstructor
public enum Protocol {
    TOKEN("token_take", "token_extend", UpTo.LOCK, "token_release"),
    TIMESTAMP("timestamp_take", "timestamp_extend", UpTo.RECORD, "timestamp_release");

    final String take;
    final String extend;
    final UpTo extensionKeys;
    final String release;
}
