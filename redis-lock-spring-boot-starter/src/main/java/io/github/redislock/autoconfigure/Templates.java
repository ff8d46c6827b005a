package io.github.redislock.autoconfigure;

import java.util.Map;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Picks the template whose Redis holds the locks. It never guesses between two servers. */
final class Templates {

    private Templates() {}

    static StringRedisTemplate choose(ListableBeanFactory beans) {
        StringRedisTemplate onlyOrPrimary =
                beans.getBeanProvider(StringRedisTemplate.class).getIfUnique();
        if (onlyOrPrimary != null) {
            return onlyOrPrimary;
        }
        Map<String, StringRedisTemplate> all =
                BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, StringRedisTemplate.class);
        StringRedisTemplate conventional = all.get("stringRedisTemplate");
        if (conventional != null) {
            return conventional;
        } else if (all.values().stream()
                        .map(StringRedisTemplate::getConnectionFactory)
                        .distinct()
                        .count()
                == 1) {
            return all.values().iterator().next();
        }
        throw new IllegalStateException(
                "RedisLock needs one StringRedisTemplate to tell it which Redis to use, but found " + all.keySet()
                        + ". Mark one @Primary, name one stringRedisTemplate, or declare a RedisLock bean");
    }
}
