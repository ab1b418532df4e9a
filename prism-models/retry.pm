// A client sends a request, and tries again when the server is busy, up to three times in all.
// A trace shows what happens but not which attempt it is: the learner has to find that counter.
dtmc

module client
  step : [0..3] init 0; // 0 send, 1 busy, 2 served, 3 failed
  attempt : [1..3] init 1;

  // A server that was busy is likely to be busy again.
  [] step=0 -> attempt/4 : (step'=1) + 1-attempt/4 : (step'=2) & (attempt'=1);
  [] step=1 & attempt<3 -> (step'=0) & (attempt'=attempt+1);
  [] step=1 & attempt=3 -> (step'=3);
  [] step>=2 -> true;
endmodule

rewards "requests"
  step=0 : 1;
endrewards

label "send" = step=0;
label "busy" = step=1;
label "served" = step=2;
label "failed" = step=3;
