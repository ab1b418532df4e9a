// 3 states and 4 transitions, the size of system 1 of Bazille et al., who do not give theirs.
// A job succeeds or fails, and the next one starts.
dtmc

module job
  s : [0..2] init 0;

  [] s=0 -> 0.9 : (s'=1) + 0.1 : (s'=2);
  [] s>0 -> (s'=0);
endmodule

label "start" = s=0;
label "failed" = s=2;
