package io.github.redislock.starter;

import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;

/** Boot 3 would set Spring Integration up in every test, with a scheduler of its own, because it is on the class path. */
class WithoutSpringIntegration implements AutoConfigurationImportFilter {

    @Override
    public boolean[] match(String[] classes, AutoConfigurationMetadata metadata) {
        boolean[] wanted = new boolean[classes.length];
        for (int i = 0; i < classes.length; i++) {
            wanted[i] = classes[i] == null || !classes[i].endsWith(".IntegrationAutoConfiguration");
        }
        return wanted;
    }
}
