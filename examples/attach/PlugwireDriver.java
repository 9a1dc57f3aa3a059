import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** A driver for Plugwire's runner, to copy into an editor's plugin. It needs Java 11 and Gson. */
public final class PlugwireDriver {
  private static final int RETRY_MS = 500;

  private final Gson gson = new Gson();
  private final Map<String, Consumer<JsonObject>> actions;
  private final List<String> events;
  private final Executor mainThread;
  private volatile Socket socket;

  public PlugwireDriver(
      Map<String, Consumer<JsonObject>> actions, List<String> events, Executor mainThread) {
    this.actions = actions;
    this.events = events;
    this.mainThread = mainThread;
  }

  /** Call it before the plugin connects to its host. */
  public void start() {
    int port = Integer.parseInt(System.getenv().getOrDefault("PLUGWIRE_DRIVER_PORT", "0"));
    if (port != 0) {
      connect(port);
      var thread = new Thread(() -> serve(port), "plugwire-driver");
      thread.setDaemon(true);
      thread.start();
    }
  }

  public void report(String event, Map<String, ?> members) {
    var line = new HashMap<String, Object>(members);
    line.put("event", event);
    say(line);
  }

  private synchronized void say(Map<String, ?> line) {
    try {
      if (socket != null) {
        socket.getOutputStream().write((gson.toJson(line) + "\n").getBytes(UTF_8));
      }
    } catch (IOException runnerIsGone) {
      // The reading thread notices too, and connects again.
    }
  }

  private synchronized void connect(int port) {
    try {
      socket = new Socket("127.0.0.1", port);
      // Gson writes null for an anonymous class, which a map's key set may be.
      var names = List.copyOf(actions.keySet());
      say(Map.of("hello", Map.of("format", 1, "actions", names, "events", events)));
    } catch (IOException noRunner) {
      socket = null;
    }
  }

  private void carryOut(JsonObject action) {
    try {
      actions.get(action.get("action").getAsString()).accept(action);
      say(Map.of("id", action.get("id"), "ok", true));
    } catch (RuntimeException error) {
      say(Map.of("id", action.get("id"), "ok", false, "error", error.toString()));
    }
  }

  private void takeActions() {
    try (var lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8))) {
      for (String line; (line = lines.readLine()) != null; ) {
        var action = gson.fromJson(line, JsonObject.class);
        mainThread.execute(() -> carryOut(action));
      }
    } catch (IOException runnerIsGone) {
      // As good as an orderly end.
    }
  }

  private void serve(int port) {
    try {
      while (true) {
        if (socket != null) {
          takeActions();
        }
        Thread.sleep(RETRY_MS);
        connect(port);
      }
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }
}
